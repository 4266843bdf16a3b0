// Keyboard shortcuts and buttons that judge. Neither a held key nor a double click acts twice.

import { dialogIsOpen } from "./notices.js";

export const TYPING = "input:not([type=checkbox], [type=radio], [type=range]), textarea";

/** A keydown listener. `actions` maps a lower-case key to what it does. */
export const keyListener = (actions) => (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest(TYPING)) return;
  // On a Greek, Cyrillic or French layout, a key stands for the Latin letter or the digit in its place.
  const byPosition = event.code.replace(/^(Key|Digit)/, "");
  const isLatin = /^[ -~]+$/.test(event.key);
  const action = actions[event.key.toLowerCase()] ?? ((!isLatin || /^\d$/.test(byPosition)) && actions[byPosition.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
};

/** Keys that work anywhere in a view, until `signal` ends it. */
export function shortcuts(actions, signal) {
  const listen = keyListener(actions);
  document.addEventListener("keydown", (event) => dialogIsOpen() || listen(event), { signal });
}

export function onPress(button, action) {
  button.addEventListener("click", (event) => event.detail > 1 || action());
  button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return button;
}
