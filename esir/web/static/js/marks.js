// One view's marks. The list, the open document and the map all read and change them here, so they always agree.

import { html } from "./dom.js";
import { historyUser } from "./history.js";
import { judge } from "./judging.js";
import { onPress } from "./keys.js";
import { showError } from "./notices.js";
import { FEEDBACK } from "./wording.js";

export class Marks {
  #records = new Map();
  #presses = 0;
  #target;
  #answered;
  #refused;

  /** `target()` gives the review that a mark goes to. `answered` and `refused` hear what the server says. */
  constructor(target, answered, refused) {
    this.#refused = refused;
    this.#target = target;
    this.#answered = answered;
  }

  #record({ id, name }) {
    if (!this.#records.has(id)) this.#records.set(id, { id, name, verdict: null, pressed: 0, views: new Map() });
    return this.#records.get(id);
  }

  #show(record) {
    for (const view of record.views.values()) view(record);
  }

  /** Call before a request. The function that it returns applies the answer's verdicts, but for those pressed meanwhile. */
  beforeRequest() {
    const asked = this.#presses;
    return (documents) => {
      for (const { verdict, ...document } of documents) {
        const record = this.#record(document);
        if (record.pressed <= asked && !record.unsaved) this.#show(Object.assign(record, { verdict }));
      }
    };
  }

  verdict(id) {
    return this.#records.get(id)?.verdict;
  }

  /** Set a verdict, or clear it with null. */
  set(document, verdict) {
    const record = this.#record(document);
    record.pressed = ++this.#presses;
    const answered = (answer) => {
      this.#show(record);
      this.#answered(answer);
    };
    judge("marks", record, { ...this.#target(), user: historyUser(), verdict }, FEEDBACK, answered)
      .catch((error) => (showError(error), this.#refused?.(error)))
      .finally(() => this.#show(record));
    this.#show(record);
  }

  /** A document's two buttons in one `place`, such as the list. `changed` hears each change of its record. */
  buttons(document, place, changed) {
    const record = this.#record(document);
    const verdicts = ["relevant", "nonrelevant"];
    const toggle = (verdict) => () => this.set(document, record.verdict === verdict ? null : verdict);
    const buttons = verdicts.map((verdict) => onPress(html("button", { class: `choice ${verdict}` }, FEEDBACK[verdict]), toggle(verdict)));
    const other = html("span", { class: "tag maybe" });
    record.views.set(place, ({ verdict, unsaved }) => {
      buttons.forEach((button, at) => {
        button.ariaPressed = String(verdict === verdicts[at]);
        button.classList.toggle("unsaved", unsaved > 0);
      });
      other.hidden = !verdict || verdicts.includes(verdict);
      other.textContent = other.hidden ? "" : FEEDBACK[verdict];
      changed?.(record);
    });
    this.#show(record);
    return [...buttons, other];
  }
}
