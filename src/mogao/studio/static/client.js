// Talking to the server. A picture is {file, isStyle, key, size, notes}.

import { word } from "./words.js";

export async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(word("stopped"));
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { gone: response.status === 410 });
}

export const setup = await (await call("setup")).json();

export async function upload(file, isStyle = false) {
  if (file.size > setup.mostBytes) throw new Error(`${file.name}: ${word("tooLarge")}${setup.mostBytes / 1e6} MB`);
  const query = new URLSearchParams({ name: file.name, style: isStyle });
  const response = await call(`uploads?${query}`, { method: "POST", body: file });
  return { file, isStyle, ...(await response.json()) };
}

// The server keeps only its latest pictures, so those that it has dropped are sent again.
export async function ask(path, order) {
  const pictures = [];
  const body = JSON.stringify(order, (_, part) => (part?.file ? pictures.push(part) && part.key : part));
  const send = () => call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  try {
    return await send();
  } catch (error) {
    if (!error.gone) throw error;
    await Promise.all(pictures.map((picture) => upload(picture.file, picture.isStyle)));
    return send();
  }
}

export const decode = async (response) => createImageBitmap(await response.blob());
export const smallCopy = async (picture) => decode(await call(`uploads/${picture.key}`));

// One run of `task` at a time. Calls that come meanwhile become one more run, which sees the latest state.
export function latestWins(task) {
  let running, again;
  async function drain() {
    try {
      while (again) {
        again = false;
        await task().catch((error) => again || Promise.reject(error));
      }
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    return (running ??= drain());
  };
}
