// Adds reference files to a review that is under way.

import { index, postFile } from "../api.js";
import { fill, html, mount, onSubmit, problem } from "../dom.js";
import { openDialog } from "../notices.js";
import { number } from "../wording.js";

const megabytes = (bytes) => `${number(Math.ceil(bytes / 1e6))} MB`;

export function openUpload({ who, closed, changed }, dropped) {
  const refs = mount(openDialog("Add files", { closed }), "upload");
  const limit = megabytes(index.upload_bytes);

  async function send(file, columns) {
    const line = html("div", {}, `Reading ${file.name}…`);
    refs.outcome.append(line);
    try {
      if (file.size > index.upload_bytes) {
        throw new Error(`${file.name} is ${megabytes(file.size)}, and the limit is ${limit}. Split it, or add it with esir screen.`);
      }
      const { message } = await postFile("screening/upload", { ...who(), name: file.name, ...columns }, file);
      fill(line, html("strong", {}, `${file.name}: `), message);
      return true;
    } catch (error) {
      fill(line, problem(error));
      refs.options.open ||= error.message.includes(" --");
      line.scrollIntoView();
      return false;
    }
  }

  fill(refs.limit, `Exports of databases and reference managers, or spreadsheets, up to ${limit} each. Sure duplicates are merged, and doubtful ones wait under “Duplicates”.`);
  onSubmit(refs.form, async (fields) => {
    const columns = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
    fill(refs.outcome);
    refs.submit.disabled = true;
    const added = [];
    for (const file of [...refs.files.files]) added.push(await send(file, columns));
    // The next files are likely from another database, and must not be counted under this one.
    if (added.every(Boolean)) refs.form.reset();
    refs.submit.disabled = false;
    refs.submit.focus();
    changed({ redraw: true });
  });
  if (dropped) refs.files.files = dropped;
}

/** Files that are dropped on the page open the dialog, where the browser would leave the page to show them. */
export function acceptDrops(session, signal) {
  const accept = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") openUpload(session, event.dataTransfer.files);
  };
  for (const name of ["dragover", "drop"]) document.addEventListener(name, accept, { signal });
}
