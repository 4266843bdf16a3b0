// Starts the page, and shows the view that the address names.

import "./theme.js";
import { here, link, reviewLink, viewChanged } from "./address.js";
import { connect, index } from "./api.js";
import { empty, fill, html, mount, onSubmit } from "./dom.js";
import { feedback } from "./feedback.js";
import { closeDialog } from "./notices.js";
import { resendUnsent, settled } from "./outbox.js";
import { reviews } from "./reviews.js";
import { screening } from "./screening/view.js";
import { search } from "./search.js";
import { namespaceBy, keepToken } from "./storage.js";

const VIEWS = new Map(Object.entries({ search, reviews, feedback, screening }));
const main = document.getElementById("view");
let leaving = new AbortController();

function askForToken() {
  const refs = mount(main, "locked");
  onSubmit(refs.form, () => {
    keepToken(refs.token.value);
    location.reload();
  });
  refs.token.focus();
}

function failure(error) {
  if (error.status === 401) return askForToken();
  const retry = html("button", { click: () => location.reload() }, "Try again");
  const away = html("a", { href: link("reviews") }, "See the saved reviews");
  fill(main, html("h1", { class: "unseen" }, "Error"), empty("This could not be shown", error.message, retry, away));
}

async function show() {
  const { view, params } = here();
  if (!VIEWS.has(view)) return location.replace(index.review ? reviewLink(index.review) : link("search"));
  if (!viewChanged()) return;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  closeDialog();
  fill(main);
  for (const item of document.querySelectorAll("nav a")) {
    item.ariaCurrent = item.dataset.views.split(" ").includes(view) ? "page" : null;
  }
  document.title = `${index.name} · esir`;
  // A view reads the review only once every judgment on its way has arrived.
  await settled();
  if (signal.aborted) return;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    await VIEWS.get(view)(main, params, signal);
  } catch (error) {
    if (!signal.aborted) failure(error);
  }
}

document.getElementById("skip").addEventListener("click", () => main.focus());
const offered = new URLSearchParams(location.search).get("token");
if (offered) {
  keepToken(offered);
  history.replaceState(null, "", location.pathname + location.hash);
}
try {
  await connect();
  namespaceBy(index.identity);
  fill(document.getElementById("about"), `${index.name} · ${index.backend} index`);
  resendUnsent();
  addEventListener("hashchange", show);
  show();
} catch (error) {
  failure(error);
}
