// The screening view: one record at a time, by keyboard alone.

import { get, index } from "./api.js";
import { openDecisions } from "./decisions.js";
import { empty, fill, highlighted, html, mount } from "./dom.js";
import { openExport } from "./export.js";
import { judge } from "./judging.js";
import { onPress, shortcuts } from "./keys.js";
import { complain, dialogIsOpen, toast } from "./notices.js";
import { submit } from "./outbox.js";
import { documentBody } from "./reader.js";
import { stoppingPanel } from "./stopping.js";
import { browser, randomKey, tab } from "./storage.js";
import { openUpload } from "./upload.js";
import { explain } from "./why.js";
import { counted, number, SCREENING } from "./wording.js";

const KEYS = { i: "relevant", m: "maybe", e: "nonrelevant" };
const EXPORTS = { all: "All, screened or not", judged: "Only the screened", relevant: "Only the included" };
const UNDO_DEPTH = 200;

function finished({ documents, maybe }) {
  if (!documents) return empty("No records yet", "Press “Add files” and choose the exports of your literature search.");
  const maybes = maybe ? `Settle the ${counted(maybe, "record")} marked Maybe under “All decisions”, then export.` : "";
  return empty("Every record is screened", maybes || "Export the decisions, or add more files.");
}

export async function screening(main, params, signal) {
  const review = params.get("name") ?? "";
  // What this tab decided, so that Undo never takes back a colleague's later decision.
  const own = () => tab.get(`own.${review}`) ?? [];
  // Each browser has a seat of its own, and the server hands different seats different records.
  browser.set("seat", browser.get("seat") ?? randomKey(8));
  const view = (more) => ({ review, seat: browser.get("seat"), own: own().at(-1) ?? "", ...more });
  const look = () => get("screening", view());
  fill(main, html("p", { class: "empty late" }, "Preparing the records. A large review takes some seconds at first."));
  let state = await look();
  if (signal.aborted) return;
  const refs = mount(main, "screening");
  const refreshStatus = stoppingPanel(refs, review);
  const draft = () => `note.${review}.${state.record?.id}`;
  let busy = false;

  function showRecord({ record, progress }) {
    const why = html("div", { class: "why" });
    const ask = ({ target }) => target.open && explain(why, () => get("reviews/why", { review, id: record.id }));
    refs.record.dataset.id = record?.id ?? "";
    fill(
      refs.record,
      record
        ? [
            html("h2", { dir: "auto" }, highlighted(record.title)),
            documentBody(record),
            html("details", { toggle: ask }, html("summary", {}, "Why this record"), why),
          ]
        : finished(progress),
    );
    refs.record.scrollTop = 0;
    refs.note.value = tab.get(draft()) ?? record?.note ?? "";
    if (refs.record.getBoundingClientRect().top < 0) refs.record.scrollIntoView();
    // Taking the focus from someone who is writing a note would turn their next letters into decisions.
    if (!dialogIsOpen() && document.activeElement !== refs.note) refs.record.focus({ preventScroll: true });
  }

  function show(next, first = false) {
    const moved = first || !next.record || next.record.id !== state.record?.id;
    state = next;
    const { record, last, progress } = state;
    if (moved) showRecord(state);
    for (const name of ["note", ...Object.values(KEYS)]) refs[name].disabled = !record;
    refs.undo.disabled = !last;
    fill(refs.last, last ? [html("span", { class: `tag ${last.verdict}` }, SCREENING[last.verdict]), last.name] : "No decision yet.");
    const { relevant, nonrelevant, maybe, documents } = progress;
    const screened = `${number(relevant + nonrelevant + maybe)} of ${counted(documents, "record")} screened`;
    fill(refs.progress, `${screened} · ${number(relevant)} included${maybe ? ` · ${number(maybe)} maybe` : ""}`);
    refreshStatus();
  }

  /** Until the next record is on the screen, a key could only land on one that nobody has read. */
  async function alone(task) {
    if (busy) return;
    busy = refs.note.readOnly = true;
    refs.record.ariaBusy = "true";
    await task().catch(complain);
    refs.record.ariaBusy = "false";
    busy = refs.note.readOnly = false;
  }

  async function decide(verdict) {
    const { record } = state;
    if (!record) return;
    const [slot, before] = [draft(), own()];
    const change = view({ verdict, note: refs.note.value.trim() });
    tab.set(`own.${review}`, [...before, record.id].slice(-UNDO_DEPTH));
    await judge("screening/decide", record, change, SCREENING, (answer) => {
      if (answer.conflict) tab.set(`own.${review}`, before);
      else tab.remove(slot);
      show(answer);
    });
  }

  async function undo() {
    const { last } = state;
    if (!last) return;
    tab.set(`own.${review}`, own().filter((id) => id !== last.id));
    const answer = await submit("screening/decide", view({ id: last.id, was: last.verdict, verdict: null }));
    if (answer.conflict) toast(`“${last.name}” was changed elsewhere meanwhile, so it was not undone.`, { tone: "maybe" });
    show(answer);
  }

  // A key pressed meanwhile still counts, and its answer is the newer one.
  async function reload() {
    const before = state;
    const next = await look().catch(complain);
    if (next && !busy && state === before) show(next);
  }

  const actions = { u: () => alone(undo), n: () => refs.note.focus() };
  for (const [key, verdict] of Object.entries(KEYS)) {
    actions[key] = () => alone(() => decide(verdict));
    onPress(refs[verdict], actions[key]);
  }
  shortcuts(actions, signal);
  onPress(refs.undo, actions.u);
  refs.note.addEventListener("input", () => tab.set(draft(), refs.note.value));
  refs.note.addEventListener("keydown", (event) => {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) refs.record.focus({ preventScroll: true });
  });
  refs.decisions.addEventListener("click", () => openDecisions("All decisions", review, SCREENING, reload));
  refs.export.addEventListener("click", () => openExport(review, EXPORTS));
  refs.upload.addEventListener("click", () => openUpload(review, reload));
  refs.upload.hidden = !index.writable;
  document.addEventListener("visibilitychange", () => document.hidden || reload(), { signal });
  fill(refs.name, review);
  show(state, true);
}
