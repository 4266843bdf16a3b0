// The search view. The first mark on a result starts a review, which "Next round" carries on.

import { restoreScroll, link, reviewLink, setAddress } from "./address.js";
import { index, post } from "./api.js";
import { empty, fill, foldWhenNarrow, html, mount, onSubmit, problem } from "./dom.js";
import { copyEngineJson } from "./engine-json.js";
import { showFilters } from "./filters.js";
import { historyUser, personalisation } from "./history.js";
import { onPress, shortcuts } from "./keys.js";
import { Marks } from "./marks.js";
import { showError } from "./notices.js";
import { settled } from "./outbox.js";
import { documentReader } from "./reader.js";
import { ResultList } from "./results.js";
import { activeOptions, searchOptions, spelling, summary } from "./search-options.js";
import { searchReview } from "./search-review.js";
import { counted } from "./wording.js";

const FIRST = 10;
const MORE = 20;

function welcome() {
  if (!index.documents) {
    return empty("This index is empty", "Add documents with the command “esir index”, or start a screening review and add reference files.");
  }
  const advice = "Mark a few results as relevant or not, and the next round finds more like the good ones.";
  return empty(`Search ${counted(index.documents, "document")}`, `Put "a phrase" in quotes, or -word to leave it out. ${advice}`);
}

function nothingFound({ where }) {
  const advice = Object.keys(where).length
    ? "Nothing that passes the filters matches. Clear them, or try other words."
    : "Try other or fewer words. Very common ones, such as “the”, are not searched.";
  return empty("No results", advice);
}

export async function search(main, params, signal) {
  const refs = mount(main, "search");
  const readOptions = searchOptions(refs, params);
  let where = JSON.parse(params.get("where") ?? "{}");
  // The search whose results are listed: what was `asked`, and what was `found`. Marks belong to it alone.
  let shown = null;
  let latest = 0;

  const review = searchReview(refs, () => run({ k: list.hits.length }));
  const marks = new Marks(
    () => review.target(shown.asked),
    (answer) => {
      review.marked(answer);
      if (historyUser()) refreshHistory();
    },
    (error) => error.status === 404 && review.gone(),
  );
  const list = new ResultList(marks);
  const reader = documentReader(marks, () => ({ terms: shown?.found.terms, review: review.key(shown?.asked.text) }), signal);

  function remember({ text, where, user, ...options }, k, how) {
    setAddress(link("search", { q: text, ...options, where: JSON.stringify(where), k }), how);
  }

  function show(asked, found) {
    shown = { asked, found };
    const why = ({ id }) => post("explain", { ...asked, query: found.query, id });
    list.append(found.hits, { open: reader.open, why });
    const count = list.hits.length;
    if (!count) fill(refs.results, nothingFound(asked));
    else if (!list.element.isConnected) fill(refs.results, list.element);
    fill(refs.summary, count > 0 && summary(count, found));
    fill(refs.active, activeOptions(asked, found));
    refs.more.hidden = !found.more;
    refs.keys.hidden = !count;
    refs.engineJson.hidden = !index.engine_json || !count;
    review.show(asked.text, found);
  }

  /** Resolves to the answer, or to nothing if it failed or a newer search was made. A failure leaves the list alone. */
  async function ask(asked, request, again) {
    const turn = ++latest;
    refs.results.ariaBusy = "true";
    try {
      await settled();
      const applyVerdicts = marks.beforeRequest();
      const found = await post("search", { ...asked, ...request, review: review.key(asked.text) });
      if (turn !== latest || signal.aborted) return;
      applyVerdicts(found.hits);
      fill(refs.trouble);
      return found;
    } catch (error) {
      const refused = error.status === 400;
      if (turn === latest) fill(refs.trouble, problem(error), !refused && html("button", { click: again }, "Try again"));
    } finally {
      if (turn === latest) refs.results.ariaBusy = "false";
    }
  }

  /** Search for what the box and the options say now. `how` is as for `setAddress`, or null to leave the address. */
  async function run({ k = FIRST, record = false, how = "replaceState" } = {}) {
    const asked = { text: refs.text.value.trim(), where, user: historyUser(), ...readOptions() };
    if (!asked.text) {
      if (shown) location.hash = link("search");
      return fill(refs.results, welcome());
    }
    if (how) remember(asked, k, shown && shown.asked.text !== asked.text ? "pushState" : how);
    document.title = `${asked.text} · esir`;
    const found = await ask(asked, { k: Math.max(k, FIRST), record }, () => run({ k, record }));
    if (!found) return;
    list.clear();
    show(asked, found);
    fill(refs.spelling, spelling(found, searchFor));
    const elsewhere = ({ id, name }) => html("a", { href: link("screening", { review: id, find: asked.text }) }, `Find this in the screening “${name}”`);
    fill(refs.screenings, found.screenings.map(elsewhere));
    if (record) refreshHistory();
  }

  async function showMore() {
    const { asked, found: before } = shown;
    const offset = list.hits.length;
    const found = await ask(asked, { offset, k: MORE, query: before.query }, showMore);
    if (!found) return;
    show(asked, { ...found, personal: before.personal });
    remember(asked, list.hits.length);
    list.focus(list.hits[offset]?.id);
  }

  function searchFor(text) {
    refs.text.value = text;
    refs.text.focus();
    run({ record: true, how: shown?.asked.text === text.trim() ? "replaceState" : "pushState" });
  }

  async function nextRound() {
    if (refs.next.disabled || !refs.next.checkVisibility()) return;
    // On an attached index the first round can take seconds.
    fill(refs.next, "Ranking…").disabled = true;
    try {
      await settled();
      const turn = { review: review.key(shown.asked.text), round: review.round(), user: historyUser() };
      const page = await post("feedback/next", { ...turn, search: shown.asked });
      if (!signal.aborted) location.hash = reviewLink(page.review);
    } catch (error) {
      showError(error);
    }
    fill(refs.next, "Next round").disabled = false;
  }

  const refreshHistory = personalisation(refs, run, signal);
  foldWhenNarrow(refs.panel, signal);
  showFilters(refs.filters, where, (ticked) => {
    where = ticked;
    run();
  });
  refs.options.addEventListener("change", () => run());
  onSubmit(refs.options, () => run());
  onSubmit(refs.form, () => searchFor(refs.text.value));
  refs.text.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" || event.isComposing) return;
    event.preventDefault();
    list.move(1);
  });
  refs.toResults.addEventListener("click", () => list.move(1));
  refs.more.addEventListener("click", showMore);
  refs.engineJson.addEventListener("click", () => copyEngineJson(() => post("engine-json", { ...shown.asked, query: shown.found.query })));
  onPress(refs.next, nextRound);
  shortcuts({ ...list.keys, r: nextRound, "/": () => refs.text.select() }, signal);

  refs.text.value = params.get("q") ?? "";
  if (!refs.text.value) refs.text.focus();
  await run({ k: Number(params.get("k")) || FIRST, how: null });
  if (signal.aborted) return;
  restoreScroll(list, signal);
  reader.follow();
}
