// Keyboard shortcuts and buttons that judge. Neither a held key nor a double click acts twice.

import { dialogIsOpen } from "./notices.js";

const TYPING = "input:not([type=checkbox], [type=radio], [type=range]), textarea, select";

/** `actions` maps a lower-case key to what it does, until `signal` ends the view. */
export function shortcuts(actions, signal) {
  const listen = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || dialogIsOpen() || event.target.closest(TYPING)) return;
    // On a Greek or Cyrillic layout, a key stands for the Latin letter in its place.
    const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
    const action = actions[key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  };
  document.addEventListener("keydown", listen, { signal });
}

export function onPress(button, action) {
  button.addEventListener("click", (event) => event.detail > 1 || action());
  button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return button;
}
