// Requests to the page's own routes.

import { token } from "./storage.js";

/** Facts about the index, which `connect` fills in. */
export const index = {};

class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "The server is not answering. Is esir still running?";

async function send(route, { params = {}, headers = {}, ...options }) {
  let response, body;
  try {
    response = await fetch(`/api/${route}?${new URLSearchParams(params)}`, {
      ...options,
      headers: { ...headers, "Esir-Index": index.identity ?? "", "Esir-Token": encodeURIComponent(token()) },
    });
    body = await response.blob();
  } catch {
    throw new RequestError(UNREACHABLE, 0);
  }
  if (response.ok) return { body, warning: decodeURIComponent(response.headers.get("Esir-Warning") ?? "") };
  const said = body.type === "application/json" && JSON.parse(await body.text()).error;
  throw new RequestError(said || `The server refused that: ${response.status} ${response.statusText}.`, response.status);
}

const json = async (route, options) => JSON.parse(await (await send(route, options)).body.text());

export const get = (route, params) => json(route, { params });
export const getFile = (route, params) => send(route, { params });
export const postFile = (route, params, file) => json(route, { method: "POST", params, body: file });
export const post = (route, body, signal) =>
  json(route, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });

export async function connect() {
  Object.assign(index, await get("index"));
}

/** Wrap a task so that one run is under way at a time, and calls made meanwhile become one more run. */
export function coalesced(task) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
