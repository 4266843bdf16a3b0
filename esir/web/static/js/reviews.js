// The saved reviews, to resume or delete, and the form that starts one.

import { get, post } from "./api.js";
import { empty, fill, html, mount, problem } from "./dom.js";
import { reviewLink } from "./links.js";
import { closeDialog, complain, openDialog } from "./notices.js";
import { counted, number, when } from "./wording.js";

export async function reviews(main) {
  const refs = mount(main, "reviews");

  function askToDelete({ name, judged }) {
    const remove = () => post("reviews/delete", { review: name }).then(load).catch(complain).finally(closeDialog);
    openDialog(
      `Delete “${name}”?`,
      html("p", {}, `Its ${counted(judged, "judgment")} and any notes will be gone for good. The documents stay.`),
      html("div", {}, html("button", { class: "danger", click: remove }, "Delete the review")),
    );
  }

  function row(review) {
    const { name, query, judged, relevant, updated, screening } = review;
    const counts = screening ? ["screened", "included"] : ["marked", "relevant"];
    return html(
      "li",
      {},
      html(
        "div",
        {},
        html("div", { class: "row" }, html("strong", { dir: "auto" }, name), html("span", { class: "tag" }, screening ? "Screening" : "Feedback")),
        query !== name && html("p", { class: "clipped", dir: "auto" }, query),
        html("p", { class: "hint" }, `${number(judged)} ${counts[0]} · ${number(relevant)} ${counts[1]} · ${when(updated)}`),
      ),
      html("a", { class: "button", href: reviewLink(review), "aria-label": `Resume ${name}` }, "Resume"),
      html("button", { class: "plain danger", "aria-label": `Delete ${name}`, click: () => askToDelete(review) }, "Delete"),
    );
  }

  async function load() {
    const saved = await get("reviews");
    const none = empty("No reviews yet", "Start one here, or search and mark a result.");
    fill(refs.list, saved.length ? html("ol", { class: "listing card" }, saved.map(row)) : none);
  }

  const trouble = refs.form.appendChild(html("div", { hidden: true }));
  refs.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { name, ...start } = Object.fromEntries(new FormData(refs.form));
    try {
      location.hash = reviewLink(await post("reviews", { review: name.trim(), start }));
    } catch (error) {
      fill(trouble, problem(error)).hidden = false;
    }
  });
  await load();
}
