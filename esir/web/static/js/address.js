// The page's addresses. A view's state is in its address, so reloading, Back and Forward work.

import { tab } from "./storage.js";

export const link = (view, params = {}) => `#/${view}?${new URLSearchParams(params)}`;

export const reviewLink = ({ id, screening }) => link(screening ? "screening" : "feedback", { review: id });

export function here() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** The address without the document that is open over the view. */
export function viewAddress() {
  const { view, params } = here();
  params.delete("doc");
  return link(view, params);
}

let shown;

/** Whether the address names another view than the one on show. From here on, it counts as shown. */
export function viewChanged() {
  const before = shown;
  shown = viewAddress();
  if (here().view === "search") tab.set("last-search", shown);
  document.getElementById("search-link").href = tab.get("last-search") ?? link("search");
  return shown !== before;
}

/** Change the address of the view on show. `how` is "pushState" when Back should undo the change. */
export function setAddress(address, how = "replaceState") {
  history[how](null, "", address);
  viewChanged();
}

/** Go back to where this list was left, and keep track of the place until the view ends. */
export function restoreScroll(list, signal) {
  const storageKey = () => `place.${shown}`;
  const { top = 0, id } = tab.get(storageKey()) ?? {};
  list.focus(id);
  scrollTo(0, top);
  let focused = id;
  const save = () => {
    focused = document.activeElement.closest(".result")?.dataset.id ?? focused;
    tab.set(storageKey(), { top: scrollY, id: focused });
  };
  for (const event of ["scroll", "focusin"]) document.addEventListener(event, save, { signal });
}

history.scrollRestoration = "manual";
