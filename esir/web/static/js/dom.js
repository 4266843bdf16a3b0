// Builds the page. Strings only ever become text nodes, so nothing that a user or a document says is markup.

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity).filter(isShown)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** An element. An attribute whose value is a function is a listener. */
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Copy a template into a parent, and return its `data-ref` elements by name. */
export function mount(parent, template) {
  const copy = document.getElementById(template).content.cloneNode(true);
  const refs = Object.fromEntries([...copy.querySelectorAll("[data-ref]")].map((node) => [node.dataset.ref, node]));
  parent.replaceChildren(copy);
  return refs;
}

/** Fill a parent anew, and give the focus back to the control with the same `data-focus`, or else to the parent. */
export function refill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.focus;
  fill(parent, children);
  if (key) (parent.querySelector(`[data-focus="${CSS.escape(key)}"]`) ?? parent).focus();
}

export const highlighted = (pieces) => pieces.map(([text, match]) => (match ? html("mark", {}, text) : text));

export const empty = (title, advice, ...actions) =>
  html("div", { class: "empty" }, html("h2", {}, title), html("p", {}, advice), actions);

export const problem = (error) => html("p", { class: "problem", role: "alert" }, error.message);

/** Run a task. If it fails, the cause takes the place of what the element holds. */
export const orProblem = (element, task) => task().catch((error) => fill(element, problem(error)));

export function bar(share, extra = "") {
  const element = html("span", { class: `bar ${extra}`, "aria-hidden": "true" });
  element.style.setProperty("--share", `${100 * (share || 0)}%`);
  return element;
}

export function table(header, rows) {
  const row = ([name, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, name), cells.map((cell) => html("td", {}, cell)));
  return html(
    "table",
    {},
    header && html("thead", {}, html("tr", {}, header.map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, rows.map(row)),
  );
}

/** On a narrow screen a side panel stands above the results, folded until it is wanted. */
export function foldWhenNarrow(panel, signal) {
  const narrow = matchMedia("(max-width: 52rem)");
  const fold = () => (panel.open = !narrow.matches);
  narrow.addEventListener("change", fold, { signal });
  fold();
}

/** Handle a form's submission in the page. `act` gets its fields, and why it failed is shown at the form's end. */
export function onSubmit(form, act) {
  let trouble;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    trouble?.remove();
    try {
      await act(Object.fromEntries(new FormData(form)));
    } catch (error) {
      // Only a request's failure has a status. Anything else is a fault in the page.
      if (error.status === undefined) throw error;
      trouble?.remove();
      form.append((trouble = problem(error)));
    }
  });
  return form;
}
