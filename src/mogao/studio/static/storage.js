// What the browser keeps: the history of each picture, and its own copy of every file that a history names.

import { setNotes } from "./notes.js";

export const files = new Map(); // key -> {blob, query, small}
const unsavedFiles = new Set();
const unsavedHistories = new Set();
const otherTabs = new BroadcastChannel("mogao");

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;
async function openDatabase() {
  const request = indexedDB.open("mogao", 1);
  request.onupgradeneeded = () => ["histories", "files"].forEach((name) => request.result.createObjectStore(name));
  database = await result(request);
}

async function transact(work) {
  const transaction = database.transaction(["histories", "files"], "readwrite");
  const done = new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
  const [answer] = await Promise.all([
    work(transaction.objectStore("histories"), transaction.objectStore("files")),
    done,
  ]);
  return answer;
}

export const filesOf = (doc) => [doc.photo, ...doc.shelf, doc.mask.loaded].filter(Boolean);
const keysIn = (history) =>
  new Set(history.steps.flatMap(({ doc }) => (doc ? filesOf(doc) : [])).map(({ key }) => key));
const warn = () => setNotes("storage", [{ word: "notKept", isWarning: true }]);

export function keepFile(key, file) {
  files.set(key, file);
  unsavedFiles.add(key);
}

// Every history that is kept. Files that none of them names are deleted.
export async function loadHistories() {
  try {
    if (!database) await openDatabase();
    return await transact(async (historyStore, fileStore) => {
      const histories = await result(historyStore.getAll());
      const named = new Set(histories.flatMap((history) => [...keysIn(history)]));
      for (const key of await result(fileStore.getAllKeys())) {
        if (!named.has(key)) fileStore.delete(key);
        else if (!files.has(key)) files.set(key, await result(fileStore.get(key)));
      }
      return histories;
    });
  } catch {
    warn();
    return [];
  }
}

export async function saveHistory(history) {
  const fresh = [...keysIn(history)].filter((key) => unsavedFiles.has(key));
  if (fresh.length) unsavedHistories.add(history.id);
  try {
    await transact((historyStore, fileStore) => {
      for (const key of fresh) fileStore.put(files.get(key), key);
      historyStore.put(history, history.id);
      historyStore.transaction.commit(); // So that it is finished even if the page is left now.
    });
  } catch {
    unsavedHistories.add(history.id);
    return warn();
  }
  for (const key of fresh) unsavedFiles.delete(key);
  settled(history.id);
}

export async function deleteHistory(id) {
  await transact((historyStore) => historyStore.delete(id)).catch(warn);
  settled(id);
  await loadHistories();
}

function settled(id) {
  unsavedHistories.delete(id);
  if (!unsavedHistories.size) setNotes("storage");
  otherTabs.postMessage(id);
}

// `listener` gets the id of a history that another tab has changed, and that history unless it is deleted.
export function onOtherTab(listener) {
  otherTabs.onmessage = async ({ data: id }) => {
    if (id)
      listener(
        id,
        (await loadHistories()).find((history) => history.id === id),
      );
    else startAfresh();
  };
}

export async function forgetEverything() {
  if (database) await transact((...stores) => stores.forEach((store) => store.clear()));
  localStorage.clear();
  otherTabs.postMessage(null);
  startAfresh();
}

function startAfresh() {
  sessionStorage.removeItem("workspace");
  unsavedHistories.clear();
  location.reload();
}

addEventListener("beforeunload", (event) => unsavedHistories.size && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && location.reload()); // Other tabs may have gone on meanwhile.
