// Carries judgments to the server: in order, kept in the browser until they are answered, and sent again until then.
// Sending twice is harmless, because each names the verdict that it replaces and has a key of its own.

import { post } from "./api.js";
import { banner, showError, toast } from "./notices.js";
import { browser, randomKey } from "./storage.js";

// No answer, a new token, another index at this address, or a cluster or proxy that is down.
const RETRY_STATUSES = [0, 401, 412, 502, 503, 504];
const TIMEOUT_MS = 60_000;

let queue = Promise.resolve();
let waiting = 0;
let clock = 0;

async function deliver(storageKey, { route, body }) {
  for (let pause = 250; ; pause = Math.min(2 * pause, 2000)) {
    try {
      return await post(route, body, AbortSignal.timeout(TIMEOUT_MS));
    } catch (error) {
      if (!RETRY_STATUSES.includes(error.status)) throw error;
      banner(`Not saved yet. ${error.message} Your judgment is kept in this browser and will be sent again.`);
      await new Promise((resume) => setTimeout(resume, pause));
      // Another tab may have delivered it meanwhile, and the person may have changed their mind there.
      if (!browser.get(storageKey)) body = { ...body, delivered: true };
    }
  }
}

function enqueue(storageKey, request) {
  waiting += 1;
  const answer = queue
    .then(() => deliver(storageKey, request))
    .finally(() => {
      browser.remove(storageKey);
      waiting -= 1;
      banner(null);
    });
  queue = answer.catch(() => {});
  return answer;
}

/** Resolves with the server's answer, however long that takes. Rejects only when the server refuses. */
export function submit(route, body) {
  const request = { route, body: { ...body, key: randomKey(12) } };
  clock = Math.max(clock + 1, Date.now());
  const storageKey = `outbox.${clock}.${request.body.key}`;
  browser.set(storageKey, request);
  return enqueue(storageKey, request);
}

/** Resolves when all that was submitted so far has been answered. */
export const settled = () => queue;

/** Send what a reload or a closed tab left behind. */
export function resendUnsent() {
  for (const storageKey of browser.keys("outbox.")) {
    enqueue(storageKey, browser.get(storageKey)).then(({ conflict }) => {
      if (conflict) toast("A judgment that was waiting in this browser was not saved: the record was judged elsewhere.");
    }, showError);
  }
}

addEventListener("beforeunload", (event) => {
  if (waiting && !document.getElementById("banner").hidden) event.preventDefault();
});
