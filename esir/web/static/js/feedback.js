// The feedback view: one round of results to mark, beside the query that found them.

import { restoreScroll, link, setAddress } from "./address.js";
import { coalesced, get, index, post } from "./api.js";
import { openDecisions } from "./decisions.js";
import { empty, fill, foldWhenNarrow, mount, orProblem } from "./dom.js";
import { copyEngineJson } from "./engine-json.js";
import { openExport } from "./export.js";
import { historyUser } from "./history.js";
import { onPress, shortcuts } from "./keys.js";
import { drawMap } from "./map.js";
import { Marks } from "./marks.js";
import { showError, toast } from "./notices.js";
import { settled } from "./outbox.js";
import { documentReader } from "./reader.js";
import { ResultList } from "./results.js";
import { askToRename } from "./reviews.js";
import { FEEDBACK, unknownWords, number } from "./wording.js";
import { wordsPanel } from "./words.js";

const EXPORTS = { judged: "All that are marked", relevant: "Only the relevant" };

function nothingLeft({ review, unknown }) {
  if (review.marks) return empty("Nothing more to mark", "Every document that matches has been marked. Add a word to the query to reach further.");
  const cause = unknown.length ? unknownWords(unknown) : "No document matches this query.";
  return empty("No results", `${cause} Add another word to the query.`);
}

export async function feedback(main, params, signal) {
  let review = params.get("review") ?? params.get("name") ?? "";
  const who = () => ({ review, user: historyUser() ?? "" });
  const marks = new Marks(who, (answer) => showProgress(answer.review));
  let applyVerdicts = marks.beforeRequest();
  let page = await get("feedback", who());
  if (signal.aborted) return;
  review = page.review.id;
  if (params.has("name")) setAddress(link("feedback", { review }));
  const refs = mount(main, "feedback");
  const list = new ResultList(marks);
  const reader = documentReader(marks, () => ({ terms: page.terms, review }), signal);
  let turning = false;
  let newest = page.review;

  const follow = (route, show, place) => coalesced(() => orProblem(place, () => get(route, who()).then(show)));
  const refreshWords = follow("feedback/words", (query) => showWords(query), refs.wordsHint);
  const refreshMap = follow("feedback/map", (map) => fill(refs.map, drawMap(map, reader.open)), refs.map);

  function showProgress(told) {
    // Answers can arrive out of order, so the one with the highest revision counts.
    if (told.revision >= newest.revision) newest = told;
    const { name, progress: { relevant, nonrelevant, maybe } } = newest;
    const counts = `${number(relevant)} relevant${maybe ? `, ${number(maybe)} maybe` : ""} and ${number(nonrelevant)} not, so far`;
    const personal = historyUser() ? ["personalised, and your relevant marks are recorded"] : [];
    document.title = `${name} · esir`;
    fill(refs.name, name);
    fill(refs.progress, [`Round ${page.round}`, counts, ...page.about, ...personal].join(" · "));
    fill(refs.round, `${page.hits.filter((hit) => marks.verdict(hit.id)).length} of ${page.hits.length} marked`);
    refreshWords();
    refreshMap();
  }

  function show() {
    applyVerdicts(page.hits);
    list.clear();
    list.append(page.hits, { open: reader.open, why: ({ id }) => get("feedback/why", { ...who(), id }) });
    fill(refs.results, page.hits.length ? list.element : nothingLeft(page));
    showProgress(page.review);
  }

  /** Replace the page, once the marks on their way have arrived. */
  async function replacePage(ask) {
    refs.results.ariaBusy = "true";
    try {
      applyVerdicts = marks.beforeRequest();
      await settled();
      page = await ask();
      show();
    } finally {
      refs.results.ariaBusy = "false";
    }
  }

  const focusUnmarked = () => list.focus(page.hits.find((hit) => !marks.verdict(hit.id))?.id);

  async function nextRound() {
    if (turning) return;
    turning = true;
    const seen = page.hits.map((hit) => hit.id).join();
    try {
      await replacePage(() => post("feedback/next", { ...who(), round: page.round }));
      if (seen && page.hits.map((hit) => hit.id).join() === seen) toast("Mark a result first: the next round learns from your marks.");
      scrollTo(0, 0);
      focusUnmarked();
    } catch (error) {
      showError(error);
    }
    turning = false;
  }

  const reload = () => replacePage(() => get("feedback", who())).catch(showError);
  const showWords = wordsPanel(refs, (word, action, weight) =>
    replacePage(() => post("feedback/steer", { ...who(), word, action, weight })),
  );
  foldWhenNarrow(refs.panel, signal);
  onPress(refs.next, nextRound);
  refs.engineJson.hidden = !index.engine_json;
  refs.engineJson.addEventListener("click", () => copyEngineJson(() => get("feedback/engine-json", who())));
  refs.rename.addEventListener("click", () => askToRename({ id: review, name: refs.name.textContent }, reload));
  refs.decisions.addEventListener("click", () =>
    openDecisions("All marks", { listRoute: "marks", route: "marks", who, names: FEEDBACK, changed: reload }),
  );
  refs.export.addEventListener("click", () => openExport("feedback/export", refs.name.textContent, who, EXPORTS));
  shortcuts({ ...list.keys, r: nextRound }, signal);
  show();
  focusUnmarked();
  restoreScroll(list, signal);
  reader.follow();
}
