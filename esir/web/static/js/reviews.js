// The saved reviews, to resume, rename or delete, and the form that starts one.

import { reviewLink } from "./address.js";
import { get, post } from "./api.js";
import { empty, fill, html, mount, onSubmit } from "./dom.js";
import { closeDialog, confirmThen, openDialog } from "./notices.js";
import { forgetSearches } from "./search-review.js";
import { counted, number, when } from "./wording.js";

export function askToRename({ id, name }, renamed) {
  const field = html("input", { name: "name", value: name, required: true, maxlength: 100, autocomplete: "off", dir: "auto" });
  const form = html("form", { class: "stack" }, html("label", { class: "field" }, "New name", field), html("button", { class: "primary" }, "Rename"));
  onSubmit(form, async (fields) => {
    await post("reviews/rename", { review: id, name: fields.name.trim() });
    closeDialog();
    renamed();
  });
  openDialog(`Rename “${name}”`, {}, form);
  field.select();
}

export async function reviews(main) {
  const refs = mount(main, "reviews");

  function askToDelete({ id, name, marks }) {
    const warning = `Its ${counted(marks, "judgment")} and any notes will be gone for good. The documents stay.`;
    confirmThen(`Delete “${name}”?`, warning, "Delete the review", () => post("reviews/delete", { review: id }).then(load));
  }

  function row(review) {
    const { name, query, marks, relevant, maybe, updated, screening } = review;
    const [marked, found] = screening ? ["screened", "included"] : ["marked", "relevant"];
    const counts = [`${number(marks)} ${marked}`, `${number(relevant)} ${found}`, maybe > 0 && `${number(maybe)} maybe`, when(updated)];
    return html(
      "li",
      {},
      html(
        "div",
        {},
        html("div", { class: "row" }, html("strong", { dir: "auto" }, name), html("span", { class: "tag" }, screening ? "Screening" : "Feedback")),
        query !== name && html("p", { class: "clipped", dir: "auto" }, query),
        html("p", { class: "hint" }, counts.filter(Boolean).join(" · ")),
      ),
      html("a", { class: "button", href: reviewLink(review), "aria-label": `Resume ${name}` }, "Resume"),
      html("button", { class: "plain", "aria-label": `Rename ${name}`, click: () => askToRename(review, load) }, "Rename"),
      html("button", { class: "plain danger", "aria-label": `Delete ${name}`, click: () => askToDelete(review) }, "Delete"),
    );
  }

  async function load() {
    const saved = await get("reviews");
    forgetSearches(({ id }) => id && !saved.some((review) => review.id === id));
    const none = empty("No reviews yet", "Start one here, or search and mark a result.");
    fill(refs.list, saved.length ? html("ol", { class: "listing card" }, saved.map(row)) : none);
  }

  onSubmit(refs.form, async ({ name, ...start }) => {
    location.hash = reviewLink(await post("reviews", { name: name.trim(), start }));
  });
  await load();
}
