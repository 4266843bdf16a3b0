// Adds reference files to a review that is under way.

import { index, postFile } from "./api.js";
import { fill, html, mount, problem } from "./dom.js";
import { openDialog } from "./notices.js";
import { number } from "./wording.js";

const megabytes = (bytes) => `${number(Math.ceil(bytes / 1e6))} MB`;

export function openUpload(review, added) {
  const refs = mount(openDialog("Add files"), "upload");
  const limit = megabytes(index.upload_bytes);

  async function send(file, columns) {
    const line = html("div", {}, `Reading ${file.name}…`);
    refs.outcome.append(line);
    try {
      if (file.size > index.upload_bytes) {
        throw new Error(`${file.name} is ${megabytes(file.size)}, and the limit is ${limit}. Split it, or add it with esir screen.`);
      }
      const { message } = await postFile("screening/upload", { review, name: file.name, ...columns }, file);
      fill(line, html("strong", {}, `${file.name}: `), message);
    } catch (error) {
      fill(line, problem(error));
      refs.options.open ||= error.message.includes(" --");
      line.scrollIntoView();
    }
  }

  fill(refs.limit, `RIS, PubMed, CSV, TSV or XLSX, up to ${limit} each. The records join this index, and duplicates are merged by DOI or title.`);
  refs.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const columns = Object.fromEntries([...new FormData(refs.form)].filter(([, value]) => value));
    fill(refs.outcome);
    refs.submit.disabled = true;
    for (const file of [...refs.files.files]) await send(file, columns);
    refs.submit.disabled = false;
    refs.submit.focus();
    added();
  });
}
