// Messages that are not part of a view: the banner, toasts and the dialog.

import { fill, html } from "./dom.js";

const toasts = document.getElementById("toasts");

export function banner(text) {
  const element = document.getElementById("banner");
  element.hidden = !text;
  if (element.textContent !== (text ?? "")) element.textContent = text;
}

/** A toast with a tone stays until it is dismissed. `action` is a label and what it does. */
export function toast(text, { tone, action } = {}) {
  const button = (label, act) =>
    html("button", { class: "plain", click: () => (element.remove(), act?.()) }, label);
  const element = html(
    "div",
    { class: `toast card ${tone ?? ""}` },
    html("p", {}, text),
    tone && html("div", { class: "row" }, action && button(...action), button("Dismiss")),
  );
  for (const other of [...toasts.children]) if (other.firstChild.textContent === text) other.remove();
  toasts.append(element);
  if (!tone) setTimeout(() => element.remove(), 6000);
}

export const showError = (error) => toast(error.message, { tone: "nonrelevant" });

const dialog = document.getElementById("dialog");

// A press on the backdrop has the dialog itself as its target, as has one on its scroll bar.
dialog.addEventListener("mousedown", (event) => {
  if (event.target === dialog && (event.offsetX < 0 || event.offsetX > dialog.offsetWidth)) closeDialog();
});

let whenClosed;

function finish() {
  const closed = whenClosed;
  whenClosed = null;
  document.body.append(toasts);
  closed?.();
}

// The close event comes a frame late, after the next key or dialog, so `closeDialog` finishes at once instead.
dialog.addEventListener("cancel", closeDialog);
document.getElementById("dialog-close").addEventListener("click", closeDialog);
dialog.addEventListener("close", () => dialog.open || finish());

/** Open the dialog, and return a body of its own, so that a late answer cannot land in a later dialog. */
export function openDialog(title, { wide = false, closed }, ...children) {
  const body = html("div", { class: "stack", tabindex: -1 }, children);
  fill(document.getElementById("dialog-title"), title);
  fill(document.getElementById("dialog-body"), body);
  dialog.classList.toggle("wide", wide);
  whenClosed = closed;
  // Nothing outside a modal dialog can be seen or pressed.
  dialog.append(toasts);
  if (!dialog.open) dialog.showModal();
  // With the focus on Close, Space would close the dialog where it should scroll.
  body.focus({ preventScroll: true });
  dialog.scrollTop = 0;
  return body;
}

export function closeDialog() {
  dialog.close();
  finish();
}

export const dialogIsOpen = () => dialog.open;

/** Ask before something that cannot be undone. */
export function confirmThen(title, warning, label, act) {
  const go = () => act().then(closeDialog, showError);
  openDialog(title, {}, html("p", {}, warning), html("div", {}, html("button", { class: "danger", click: go }, label)));
}
