// Talking to the server.

import { Refusal, setNotes } from "./notes.js";
import { changed, pause } from "./updates.js";

const RETRY_MILLISECONDS = 700;
let secret, offered, reconnecting;

// The secret leaves the address at once, so that it is not bookmarked or shown on a shared screen.
function takeSecret() {
  const found = location.hash.match(/secret=(\w+)/);
  if (!found) return;
  offered = found[1];
  history.replaceState(null, "", location.pathname);
}

async function send(path, options = {}, key = secret) {
  let response, blob;
  try {
    response = await fetch(`api/${path}`, {
      ...options,
      headers: { Authorization: `Bearer ${key}`, ...options.headers },
    });
    blob = await response.blob();
  } catch {
    throw new Refusal({ word: "offline" }, 0);
  }
  const json = async () => JSON.parse(await blob.text());
  if (response.ok) return { blob, json, headers: response.headers };
  const { error, key: lacking } = await json().catch(() => ({ error: response.statusText }));
  const note = response.status === 401 ? { word: "locked" } : { line: error };
  throw Object.assign(new Refusal(note, response.status), { lacking });
}

// Waits for a server that accepts one of the secrets at hand, and gives its setup.
async function connect() {
  for (;;) {
    for (const key of new Set(
      [offered, localStorage.secret, sessionStorage.secret].filter(Boolean).concat(secret ?? ""),
    )) {
      try {
        const answer = await (await send("setup", {}, key)).json();
        sessionStorage.secret = secret = key;
        if (key === offered) localStorage.secret = key;
        setNotes("connection");
        return answer;
      } catch (error) {
        setNotes("connection", [error.note]);
      }
    }
    await pause(RETRY_MILLISECONDS);
  }
}

// What is on the screen was made by the old server, so a page does not go on with one that paints differently.
async function checkServer() {
  if (JSON.stringify(await connect()) === JSON.stringify(setup)) return;
  location.reload();
  await new Promise(() => {});
}

takeSecret();
addEventListener("hashchange", takeSecret);
export const setup = await connect();
export const isConnected = () => !reconnecting;
export const whenConnected = async () => reconnecting;

export async function call(path, options) {
  try {
    return await send(path, options);
  } catch (error) {
    if (error.isConnection && !reconnecting) {
      setNotes("connection", [error.note]);
      reconnecting = pause(RETRY_MILLISECONDS)
        .then(checkServer)
        .then(() => {
          reconnecting = null;
          changed();
        });
      changed();
    }
    throw error;
  }
}

// `query` has the file's name and role. The answer has its key, and what the server saw in it.
export async function upload(blob, query) {
  return (await call(`uploads?${new URLSearchParams(query)}`, { method: "POST", body: blob })).json();
}

// `sources` gives the {blob, query} of each key. The server keeps only its latest files, and names one that it lacks.
export async function post(path, order, sources) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(order) };
  for (let triesLeft = 2 * sources.size; ; triesLeft--) {
    try {
      return await call(path, options);
    } catch (error) {
      const source = sources.get(error.lacking);
      if (!source || !triesLeft) throw error;
      await checkServer();
      await upload(source.blob, source.query);
    }
  }
}
