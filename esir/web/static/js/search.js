// The search view. The first mark on a result starts a review, which "Next round" carries on.

import { index, post } from "./api.js";
import { empty, fill, html, mount, problem } from "./dom.js";
import { copyEngineJson } from "./engine-json.js";
import { showFilters } from "./filters.js";
import { personalisation } from "./history.js";
import { onPress, shortcuts } from "./keys.js";
import { link } from "./links.js";
import { complain } from "./notices.js";
import { settled } from "./outbox.js";
import { openDocument } from "./reader.js";
import { listKeys, resultList } from "./results.js";
import { counted } from "./wording.js";

const PAGE = 10;

function summary({ hits, more, remark, personal }) {
  return [
    `${more ? "The best " : ""}${counted(hits.length, "result")}.`,
    remark && ` ${remark}`,
    personal.length > 0 && ` Your history added: ${personal.join(", ")}.`,
  ];
}

function setUpOptions(refs, params) {
  const options = refs.options.elements;
  refs.scheme.append(...index.schemes.map((name) => html("option", {}, name)));
  for (const name of ["mode", "diversity", "scheme", "strategy"]) {
    if (params.has(name)) options[name].value = params.get(name);
  }
  options.pseudo.checked = params.has("pseudo");
  if (index.no_dense) {
    options.mode.value = "terms";
    for (const radio of options.mode) radio.disabled = radio.value !== "terms";
    fill(refs.noDense, index.no_dense).hidden = false;
  }
  const describe = () => {
    const level = Number(options.diversity.value);
    fill(refs.diversity, level ? `${level}: results that repeat one above them move down.` : "Off: the best matches first.");
  };
  options.diversity.addEventListener("input", describe);
  describe();
}

export function search(main, params, signal) {
  const refs = mount(main, "search");
  const state = {
    text: params.get("q") ?? "",
    where: JSON.parse(params.get("where") ?? "{}"),
    review: params.get("review"),
    k: Number(params.get("k")) || PAGE,
  };
  let list;
  let latest = 0;

  function remember(how = "replaceState") {
    const { text: q, where, review, k } = state;
    const options = Object.fromEntries(new FormData(refs.options));
    const address = { q, ...options, where: JSON.stringify(where), k, ...(review && { review }) };
    if (!signal.aborted) history[how](null, "", link("search", address));
  }

  function showMarks(progress) {
    refs.dock.hidden = !progress;
    if (!progress) return;
    const marks = counted(progress.relevant + progress.nonrelevant, "mark");
    fill(refs.marked, `${marks} saved in the review `, html("strong", {}, state.review));
  }

  function show(found, start, turn) {
    const { where, user } = start;
    list = resultList(found.hits, {
      open: (hit) => openDocument(hit, found.terms),
      why: ({ id }) => post("explain", { id, query: found.query }),
      review: { review: found.review, start },
      marked: ({ progress }) => {
        if (user) personal.refresh();
        if (turn !== latest) return;
        state.review = found.review;
        remember();
        showMarks(progress);
      },
    });
    const advice = Object.keys(where).length
      ? "Nothing that passes the filters matches. Clear them, or try other words."
      : "Try other or fewer words. Very common ones, such as “the”, are not searched.";
    fill(refs.results, found.hits.length ? list.element : empty("No results", advice));
    fill(refs.summary, found.hits.length > 0 && summary(found));
    refs.more.hidden = !found.more;
    refs.engineJson.hidden = !index.engine_json || !found.hits.length;
    refs.engineJson.onclick = () => copyEngineJson(() => post("engine-json", { query: found.query, where }));
    showMarks(found.progress);
  }

  function clear(content) {
    list = null;
    fill(refs.results, content);
    fill(refs.summary);
    refs.more.hidden = refs.engineJson.hidden = refs.dock.hidden = true;
  }

  async function run({ record = false, focus } = {}) {
    const turn = ++latest;
    refs.results.ariaBusy = "false";
    if (!state.text.trim()) {
      const advice = index.documents
        ? "Mark a few results as relevant or not, and the next round finds more like the good ones."
        : "Add documents with the command “esir index”, or start a screening review and upload reference files.";
      return clear(empty(index.documents ? `Search ${counted(index.documents, "document")}` : "This index is empty", advice));
    }
    const { mode, scheme, strategy, diversity, pseudo } = Object.fromEntries(new FormData(refs.options));
    const start = { text: state.text, where: state.where, user: personal.user(), mode, scheme: scheme || null, strategy };
    const request = { ...start, diversity, pseudo: Boolean(pseudo), k: state.k, review: state.review, record };
    refs.results.ariaBusy = "true";
    try {
      await settled();
      const found = await post("search", request);
      if (turn !== latest) return;
      show(found, start, turn);
      list.focus(focus);
      if (record) personal.refresh();
    } catch (error) {
      if (turn !== latest) return;
      clear(problem(error));
    }
    refs.results.ariaBusy = "false";
  }

  /** A review keeps the options that it began with, so after a change marks go to a new one, unless `changes` keeps it. */
  function restart(changes, { record = false } = {}) {
    Object.assign(state, { k: PAGE, review: null }, changes);
    remember(record ? "pushState" : "replaceState");
    run({ record });
  }

  async function nextRound() {
    const name = state.review;
    // The first round reads a pool of candidates, which on an attached index takes seconds.
    fill(refs.next, "Ranking…").disabled = true;
    try {
      await settled();
      await post("feedback/next", { review: name, round: 0 });
      if (!signal.aborted) location.hash = link("feedback", { name });
    } finally {
      fill(refs.next, "Next round").disabled = false;
    }
  }

  setUpOptions(refs, params);
  const personal = personalisation(refs, restart);
  showFilters(refs.filters, state.where, (where) => restart({ where }));
  refs.options.addEventListener("change", ({ target }) =>
    restart(["diversity", "pseudo"].includes(target.name) ? { review: state.review } : {}),
  );
  refs.options.addEventListener("submit", (event) => event.preventDefault());
  refs.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = refs.text.value;
    document.title = `${text || index.name} · esir`;
    restart({ text, review: text === state.text ? state.review : null }, { record: true });
  });
  refs.more.addEventListener("click", () => {
    const focus = state.k;
    state.k += 2 * PAGE;
    remember();
    run({ focus });
  });
  refs.toOptions.addEventListener("click", () => {
    refs.options.scrollIntoView();
    refs.options.querySelector(":checked").focus({ preventScroll: true });
  });
  onPress(refs.next, () => nextRound().catch(complain));
  shortcuts({ ...listKeys(() => list), r: () => refs.dock.hidden || refs.next.click(), "/": () => refs.text.select() }, signal);
  refs.text.value = state.text;
  if (!state.text) refs.text.focus();
  return run();
}
