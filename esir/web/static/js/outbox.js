// Carries judgments to the server: in order, kept in the browser until they are answered, and sent again until then.
// Sending twice is harmless, because each names the verdict that it replaces and has a key of its own.

import { post } from "./api.js";
import { banner, complain, toast } from "./notices.js";
import { browser, randomKey } from "./storage.js";

// No answer, a new token, another index at this address, or a cluster or proxy that is down.
const WORTH_WAITING = [0, 401, 412, 502, 503, 504];
const PATIENCE = 60_000;

let queue = Promise.resolve();
let waiting = 0;
let clock = 0;

async function deliver(slot, { route, body }) {
  for (let pause = 250; ; pause = Math.min(2 * pause, 2000)) {
    try {
      return await post(route, body, AbortSignal.timeout(PATIENCE));
    } catch (error) {
      if (!WORTH_WAITING.includes(error.status)) throw error;
      banner(`Not saved yet. ${error.message} Your judgment is kept in this browser and will be sent again.`);
      await new Promise((resume) => setTimeout(resume, pause));
      // Another tab may have delivered it meanwhile, and the person may have changed their mind there.
      if (!browser.get(slot)) body = { ...body, delivered: true };
    }
  }
}

function enqueue(slot, letter) {
  waiting += 1;
  const answer = queue
    .then(() => deliver(slot, letter))
    .finally(() => {
      browser.remove(slot);
      waiting -= 1;
      banner(null);
    });
  queue = answer.catch(() => {});
  return answer;
}

/** Resolves with the server's answer, however long that takes. Rejects only when the server refuses. */
export function submit(route, body) {
  const letter = { route, body: { ...body, key: randomKey(12) } };
  clock = Math.max(clock + 1, Date.now());
  const slot = `outbox.${clock}.${letter.body.key}`;
  browser.set(slot, letter);
  return enqueue(slot, letter);
}

/** Resolves when all that was submitted so far has been answered. */
export const settled = () => queue;

/** Send what a reload or a closed tab left behind. */
export function sendLeftovers() {
  for (const slot of browser.keys("outbox.")) {
    enqueue(slot, browser.get(slot)).then(({ conflict }) => {
      if (conflict) toast("A judgment that was waiting in this browser was not saved: the record was judged elsewhere.");
    }, complain);
  }
}

addEventListener("beforeunload", (event) => {
  if (waiting && !document.getElementById("banner").hidden) event.preventDefault();
});
