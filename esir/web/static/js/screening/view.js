// The screening view: one record at a time, by keyboard alone.

import { link, setAddress } from "../address.js";
import { get, index } from "../api.js";
import { empty, fill, highlighted, html, mount, onSubmit } from "../dom.js";
import { openExport } from "../export.js";
import { judge } from "../judging.js";
import { onPress, shortcuts, TYPING } from "../keys.js";
import { showError, dialogIsOpen, toast } from "../notices.js";
import { settled, submit } from "../outbox.js";
import { documentBody } from "../reader.js";
import { browser, migrateKeysToId, randomKey, tab } from "../storage.js";
import { explain } from "../why.js";
import { SCREENING } from "../wording.js";
import { copiesOf, mergeForm, openDuplicates } from "./duplicates.js";
import { acceptDrops, openUpload } from "./upload.js";
import { finished, showCounts } from "./progress.js";
import { openProtocol } from "./protocol.js";
import { openAllDecisions, openConflicts, openFind } from "./records.js";
import { openReport } from "./report.js";
import { openSources } from "./sources.js";
import { stoppingPanel } from "./stopping.js";

const KEYS = { i: "relevant", m: "maybe", e: "nonrelevant", x: "not_retrieved" };
// A record that is not asked for in five minutes is offered to colleagues, and a full text takes longer to read.
const RENEW_MS = 120_000;
const EXPORTS = {
  all: "All, screened or not",
  screened: "Only the screened",
  "included-and-maybe": "Included and maybe",
  included: "Only the included",
  "full-text-included": "Included by their full text",
};

export async function screening(main, params, signal) {
  let review = params.get("review") ?? params.get("name") ?? "";
  const stage = params.get("stage") ?? "abstract";
  // Each browser has a seat of its own. Seats get different records, and Undo takes back only what one did oneself.
  browser.set("seat", browser.get("seat") ?? randomKey(8));
  // The name is fixed for this view, so that another tab cannot change who is deciding on the record shown here.
  const nameKey = `reviewer.${index.reviewer}`;
  let reviewer = tab.get(nameKey) ?? browser.get(nameKey) ?? index.reviewer;
  const who = () => ({ review, reviewer, stage, seat: browser.get("seat") });

  fill(main, html("p", { class: "empty late" }, "Preparing the records. A large review takes some seconds at first."));
  let state = await get("screening", who());
  if (signal.aborted) return;
  review = state.review.id;
  migrateKeysToId(state.review, index.recall);
  setAddress(link("screening", { review, stage }));
  const refs = mount(main, "screening");
  const draft = () => `note.${review}.${state.record?.id}`;
  const focusRecord = () => signal.aborted || refs.record.focus({ preventScroll: true });
  const focusWork = () => (state.needs_name ? refs.reviewer.focus() : focusRecord());
  const session = { who, protocol: () => state.protocol, changed: reload, closed: focusWork };
  let busy = false;
  let latest = 0;

  const refreshStatus = stoppingPanel(refs, who, (counts) => {
    showCounts(refs, stage, counts, state.protocol);
    if (!state.record && !state.needs_name) fill(refs.record, finished(stage, counts));
  });

  function showRecord({ record, needs_name }) {
    refs.record.dataset.id = record?.id ?? "";
    if (!record) return fill(refs.record, needs_name && empty("Who is screening?", "Two people read each record in this review. Type your name above."));
    const why = html("div", { class: "why" });
    const ask = ({ target }) => target.open && explain(why, () => get("screening/why", { ...who(), id: record.id }));
    fill(
      refs.record,
      html("h2", { dir: "auto" }, highlighted(record.title)),
      documentBody(record),
      record.doi && html("a", { href: `https://doi.org/${encodeURIComponent(record.doi)}`, target: "_blank", rel: "noreferrer" }, `Open doi:${record.doi}`),
      copiesOf(record, session),
      index.writable && mergeForm(record, session),
      stage === "abstract" && html("details", { toggle: ask }, html("summary", {}, "Why this record"), why),
    );
    refs.record.scrollTop = 0;
    // On a phone the page itself scrolls, and the record needs the room of the heading above it.
    const { top, bottom } = refs.record.getBoundingClientRect();
    if (top < 0 || (busy && bottom > refs.note.getBoundingClientRect().top)) refs.record.scrollIntoView();
  }

  /** `early` is a note that was begun while this record was on its way. */
  function show(next, { redraw = false, early = "" } = {}) {
    const moved = redraw || !next.record || next.record.id !== state.record?.id;
    state = next;
    const { record, last, protocol } = state;
    if (moved) {
      showRecord(state);
      refs.note.value = [tab.get(draft()) ?? record?.note, early].filter(Boolean).join(" ");
      if (early) tab.set(draft(), refs.note.value);
      // Taking the focus from someone who is typing would turn their next letters into decisions.
      if (!dialogIsOpen() && !document.activeElement.closest(TYPING)) focusWork();
    }
    for (const name of ["note", ...Object.values(KEYS)]) refs[name].disabled = !record;
    const reasonButton = (reason, at) =>
      onPress(html("button", { class: "choice", disabled: !record }, at < 9 && html("kbd", { "aria-hidden": "true" }, String(at + 1)), reason), () => decide("nonrelevant", reason));
    fill(refs.reasons, protocol.reasons.map(reasonButton)).hidden = !protocol.reasons.length;
    refs.undo.disabled = !last;
    const verdict = last && [SCREENING[last.verdict] ?? "Cleared", last.reason].filter(Boolean).join(": ");
    fill(refs.last, last ? [html("span", { class: `tag ${last.verdict}` }, verdict), last.name] : "Nothing of yours to undo.");
    document.title = `${state.review.name} · esir`;
    fill(refs.name, state.review.name);
    fill(refs.criteria, protocol.criteria || "None yet. The words of the criteria are highlighted in each record.");
    refreshStatus();
  }

  /** Run one task at a time. A key pressed before the next record is shown would decide on a record that is unread. */
  async function exclusively(task) {
    if (busy) return;
    const note = refs.note.value;
    [busy, refs.record.ariaBusy, refs.note.value] = [true, "true", ""];
    latest += 1;
    const before = state;
    await task(note).catch(showError);
    if (state.record?.id === before.record?.id) refs.note.value = note + refs.note.value;
    [busy, refs.record.ariaBusy] = [false, "false"];
  }

  const showAnswer = (answer) => show(answer, { early: busy ? refs.note.value : "" });

  function decide(verdict, reason = "") {
    const { record } = state;
    if (!record || (verdict === "not_retrieved" && stage !== "full-text")) return;
    if (verdict === "nonrelevant" && stage === "full-text" && !reason) return toast("A full text is excluded with a reason: choose one, or press its number.");
    const storageKey = draft();
    exclusively((note) =>
      judge("screening/decide", record, { ...who(), verdict, reason, note: note.trim() }, SCREENING, (answer) => {
        tab.remove(storageKey);
        showAnswer(answer);
      }),
    );
  }

  function undo() {
    const { last } = state;
    if (!last) return;
    exclusively(async () => {
      const answer = await submit("screening/undo", { ...who(), id: last.id, was: last.verdict });
      if (!answer.undone) toast("Your last action was another, in a different tab. It is shown now: press Undo again to take it back.");
      else if (answer.record?.id !== last.id) toast(`Your last change to “${last.name}” is undone.`);
      showAnswer(answer);
    });
  }

  /** The record on show stays, since its reader may be about to decide it. With `redraw` it is chosen afresh. */
  async function reload({ redraw = false, quietly = false } = {}) {
    const turn = ++latest;
    await settled();
    const next = await get("screening", { ...who(), reading: (!redraw && state.record?.id) || "" }).catch((error) => {
      if (!quietly) showError(error);
    });
    // A key pressed meanwhile still counts, and its answer is the newer one.
    if (next && turn === latest && !busy && !signal.aborted) show(next, { redraw });
  }

  const actions = { u: undo, n: () => refs.note.focus(), "/": () => refs.findText.select() };
  for (const [key, verdict] of Object.entries(KEYS)) onPress(refs[verdict], (actions[key] = () => decide(verdict)));
  for (let at = 0; at < 9; at++) actions[at + 1] = () => state.protocol.reasons[at] && decide("nonrelevant", state.protocol.reasons[at]);
  shortcuts(actions, signal);
  keepKeysOnRecord(main, refs.record, signal);
  onPress(refs.undo, undo);
  refs.note.addEventListener("input", () => busy || tab.set(draft(), refs.note.value));
  for (const field of [refs.note, refs.reviewer]) {
    field.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && !event.isComposing && focusRecord());
  }
  refs.reviewer.value = reviewer;
  refs.reviewer.addEventListener("change", () => {
    reviewer = refs.reviewer.value.trim();
    for (const store of [tab, browser]) store.set(nameKey, reviewer);
    reload({ redraw: true });
  });
  onSubmit(refs.find, ({ text }) => openFind(session, text));
  const dialogs = {
    decisions: openAllDecisions,
    conflicts: openConflicts,
    duplicates: openDuplicates,
    sources: openSources,
    upload: openUpload,
    protocol: openProtocol,
    report: () => openReport(session, state.review.name, refs.recall.value),
    export: () => openExport("screening/export", state.review.name, who, EXPORTS, focusWork),
  };
  for (const [name, open] of Object.entries(dialogs)) refs[name].addEventListener("click", () => open(session));
  for (const name of ["abstract", "full-text"]) {
    Object.assign(refs[name], { href: link("screening", { review, stage: name }), ariaCurrent: name === stage ? "page" : null });
  }
  refs.not_retrieved.hidden = stage !== "full-text";
  refs.stopping.hidden = stage !== "abstract";
  for (const name of ["upload", "sources", "duplicates"]) refs[name].hidden = !index.writable;
  if (index.writable) acceptDrops(session, signal);
  document.addEventListener("visibilitychange", () => document.hidden || reload(), { signal });
  if (stage === "full-text") {
    const renewing = setInterval(() => reload({ quietly: true }), RENEW_MS);
    signal.addEventListener("abort", () => clearInterval(renewing));
  }
  show(state, { redraw: true });
  if (params.has("find")) openFind(session, params.get("find"));
}

/** A control that was clicked hands the focus back, so that Space and the arrows go on scrolling the record. */
function keepKeysOnRecord(main, record, signal) {
  const handBack = ({ detail, target }) => {
    if (detail > 0 && !dialogIsOpen() && !target.closest(`${TYPING}, select, label`)) record.focus({ preventScroll: true });
  };
  // With the focus moved first, the browser itself scrolls the record.
  const scroll = ({ key, target }) => {
    if (key === " " && !dialogIsOpen() && !target.closest(`${TYPING}, button, summary`)) record.focus({ preventScroll: true });
  };
  main.addEventListener("click", handBack, { signal });
  document.addEventListener("keydown", scroll, { signal });
}
