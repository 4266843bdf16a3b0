// The feedback view: one round of results to mark, beside the query that found them.

import { coalesced, get, index, post } from "./api.js";
import { openDecisions } from "./decisions.js";
import { empty, fill, mount, problem } from "./dom.js";
import { copyEngineJson } from "./engine-json.js";
import { openExport } from "./export.js";
import { onPress, shortcuts } from "./keys.js";
import { drawMap } from "./map.js";
import { complain, toast } from "./notices.js";
import { settled } from "./outbox.js";
import { openDocument } from "./reader.js";
import { listKeys, resultList } from "./results.js";
import { FEEDBACK, number } from "./wording.js";
import { wordsPanel } from "./words.js";

const EXPORTS = { judged: "All that are marked", relevant: "Only the relevant" };

export async function feedback(main, params, signal) {
  const review = params.get("name") ?? "";
  let page = await get("feedback", { review });
  if (signal.aborted) return;
  const refs = mount(main, "feedback");
  const open = (hit) => openDocument(hit, page.terms);
  let list;
  let turning = false;

  const follow = (route, show, place) =>
    coalesced(() => get(route, { review }).then(show, (error) => fill(place, problem(error))));
  const refreshWords = follow("feedback/words", (query) => showWords(query), refs.wordsHint);
  const refreshMap = follow("feedback/map", (map) => fill(refs.map, drawMap(map, open)), refs.map);

  function showProgress({ relevant, nonrelevant }) {
    const marks = `${number(relevant)} relevant and ${number(nonrelevant)} not, so far`;
    fill(refs.progress, [`Round ${page.round}`, marks, ...page.about].join(" · "));
    fill(refs.round, `${page.hits.filter((hit) => hit.verdict).length} of ${page.hits.length} marked`);
    refreshWords();
    refreshMap();
  }

  function show(next) {
    page = next;
    list = resultList(page.hits, {
      open,
      why: ({ id }) => get("reviews/why", { review, id }),
      review: { review },
      marked: ({ progress }) => showProgress(progress),
    });
    const advice = "Every document that matches has been marked. Add a word to the query to reach further.";
    fill(refs.results, page.hits.length ? list.element : empty("Nothing more to mark", advice));
    showProgress(page.progress);
  }

  /** Replace the page, once the marks on their way have arrived. Resolves to whether that worked. */
  async function turn(ask) {
    refs.results.ariaBusy = "true";
    try {
      await settled();
      show(await ask());
      return true;
    } catch (error) {
      complain(error);
      return false;
    } finally {
      refs.results.ariaBusy = "false";
    }
  }

  async function nextRound() {
    if (turning) return;
    turning = true;
    const seen = page.hits.map((hit) => hit.id).join();
    if (await turn(() => post("feedback/next", { review, round: page.round }))) {
      if (seen && page.hits.map((hit) => hit.id).join() === seen) toast("Mark a result first: the next round learns from your marks.");
      scrollTo(0, 0);
      list.focus(0);
    }
    turning = false;
  }

  const reload = () => turn(() => get("feedback", { review }));
  const showWords = wordsPanel(refs, (word, action, weight) =>
    turn(() => post("feedback/steer", { review, word, action, weight })),
  );
  fill(refs.name, review);
  onPress(refs.next, nextRound);
  refs.engineJson.hidden = !index.engine_json;
  refs.engineJson.addEventListener("click", () => copyEngineJson(() => get("feedback/engine-json", { review })));
  refs.decisions.addEventListener("click", () => openDecisions("All marks", review, FEEDBACK, reload));
  refs.export.addEventListener("click", () => openExport(review, EXPORTS));
  shortcuts({ ...listKeys(() => list), r: nextRound }, signal);
  show(page);
  list.focus(page.hits.findIndex((hit) => !hit.verdict));
}
