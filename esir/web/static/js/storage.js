// What the browser remembers. Keys carry the index's identity, as one address may serve another index tomorrow.

let prefix = "";

export function namespaceBy(identity) {
  prefix = `esir.1.${identity}.`;
}

const store = (storage) => ({
  get: (key) => JSON.parse(storage.getItem(prefix + key)),
  set: (key, value) => storage.setItem(prefix + key, JSON.stringify(value)),
  remove: (key) => storage.removeItem(prefix + key),
  keys: (start) =>
    Object.keys(storage)
      .filter((key) => key.startsWith(prefix + start))
      .map((key) => key.slice(prefix.length))
      .sort(),
});

export const browser = store(localStorage);
export const tab = store(sessionStorage);

/** The first release kept a review's draft notes and its choice of recall under the review's name, not its id. */
export function migrateKeysToId({ id, name }, recall) {
  function move(store, from, to) {
    if (store.get(from) !== null) store.set(to, store.get(from));
    store.remove(from);
  }
  move(browser, `recall.${recall}.${name}`, `recall.${recall}.${id}`);
  for (const key of tab.keys(`note.${name}.`)) move(tab, key, `note.${id}${key.slice(`note.${name}`.length)}`);
}

/** Read at each request, so that a new link opened in one tab lets the others in again. */
export const token = () => localStorage.getItem("esir.token") ?? "";
export const keepToken = (value) => localStorage.setItem("esir.token", value.trim());

/** `crypto.randomUUID` is missing on a plain HTTP address. */
export const randomKey = (bytes) =>
  [...crypto.getRandomValues(new Uint8Array(bytes))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
