// One document for each open picture, with its history. All that is shown or saved derives from a document.
//
// A document is never changed in place: {id, task, photo, shelf, style, pins, mask, controls, format}.
// A file in it is {key, name, size, alpha, bits, notes}, and `storage.js` has its bytes.
// A history is {id, task, steps, at}, and a step is {doc, time, from}. A step with no document is a closed picture, so
// opening and closing are undone like any change. `from` is the picture that was shown before this one was opened.

import { deleteHistory, loadHistories, onOtherTab, saveHistory } from "./storage.js";
import { TASKS } from "./tasks.js";
import { changed } from "./updates.js";

const MOST_STEPS = 300;
const MOST_CLOSED = 8;
export const NO_MASK = { id: "", loaded: null, strokes: [], onlyHere: false };

const histories = new Map((await loadHistories()).map((history) => [history.id, history]));
let gesture = null; // {id, name}: changes of one name make one step, until `endGesture`.

// Where this browser tab is. `recent` has the ids of the pictures, the last shown first.
const saved = JSON.parse(sessionStorage.workspace ?? localStorage.workspace ?? "{}");
export const workspace = { task: "stylize", tool: "compare", recent: [], ...saved };

export function setWorkspace(changes) {
  Object.assign(workspace, changes);
  if (!TASKS[workspace.task].tools.includes(workspace.tool)) workspace.tool = "compare";
  changed();
  sessionStorage.workspace = localStorage.workspace = JSON.stringify(workspace);
}

const docOf = (history) => history?.steps[history.at].doc ?? null;
const historiesOf = (task) => [...histories.values()].filter((history) => history.task === task);
const isClosed = (history) => !docOf(history) && history.at > 0;
export const documentById = (id) => docOf(histories.get(id));
export const openDocuments = (task = workspace.task) =>
  historiesOf(task)
    .sort((one, other) => one.steps[0].time - other.steps[0].time)
    .map(docOf)
    .filter(Boolean);

export function current(task = workspace.task) {
  return workspace.recent.map(documentById).find((doc) => doc?.task === task) ?? openDocuments(task).at(-1) ?? null;
}

export function select(id) {
  setWorkspace({ recent: [id, ...workspace.recent.filter((other) => other !== id && histories.has(other))] });
}

let latestTime = 0;
const now = () => (latestTime = Math.max(Date.now(), latestTime + 1));

function addStep(history, doc, from) {
  endGesture();
  const steps = [...history.steps.slice(0, history.at + 1), { doc, time: now(), from }];
  if (steps.length > MOST_STEPS) steps.splice(1, 1);
  histories.set(history.id, Object.assign(history, { steps, at: steps.length - 1 }));
  saveHistory(history);
  const others = historiesOf(history.task);
  const closed = others.filter(isClosed).sort((one, other) => other.steps[other.at].time - one.steps[one.at].time);
  for (const { id } of [...others.filter(({ at }) => !at), ...closed.slice(MOST_CLOSED)]) {
    histories.delete(id);
    deleteHistory(id);
  }
}

// A picture that is open already, or was closed lately, comes back with its work.
export function openDocument(task, photo, controls = {}) {
  const [id, last] = [`${task}/${photo.key}`, current(task)];
  if (id === last?.id) return;
  const history = histories.get(id) ?? { id, task, steps: [{ doc: null, time: now() }], at: 0 };
  const blank = { id, task, photo, shelf: [], pins: [], mask: NO_MASK, controls, ...TASKS[task].start(photo, last) };
  addStep(history, history.steps.slice(0, history.at + 1).findLast(({ doc }) => doc)?.doc ?? blank, last?.id);
  select(id);
}

export function closeDocument(id) {
  addStep(histories.get(id), null);
  changed();
}

// `change` takes the document and gives the parts that differ.
export function edit(change, { id = current()?.id, during } = {}) {
  const [history, doc] = [histories.get(id), documentById(id)];
  if (!doc) return;
  const changes = change(doc);
  if (Object.keys(changes).every((part) => JSON.stringify(changes[part]) === JSON.stringify(doc[part]))) return;
  if (during && gesture?.id === id && gesture.name === during) history.steps[history.at].doc = { ...doc, ...changes };
  else addStep(history, { ...doc, ...changes });
  gesture = during ? { id, name: during } : null;
  changed();
}

export function endGesture() {
  if (histories.has(gesture?.id)) saveHistory(histories.get(gesture.id));
  gesture = null;
}

// The history with the latest step to undo (-1) or redo (+1): the current picture's, or one that opens or closes.
export function nextToMove(direction) {
  const stepOf = (history) => history.steps[history.at + (direction > 0)];
  const shown = current()?.id;
  const canMove = (history) =>
    history.steps[history.at + direction] &&
    (history.id === shown || !docOf(history) || (direction > 0 && stepOf(history).from));
  return historiesOf(workspace.task)
    .filter(canMove)
    .sort((one, other) => stepOf(other).time - stepOf(one).time)[0];
}

export function moveInHistory(direction) {
  endGesture();
  const history = nextToMove(direction);
  if (!history) return;
  const step = Object.assign(history.steps[history.at + (direction > 0)], { time: now() });
  history.at += direction;
  saveHistory(history);
  select((direction < 0 && step.from) || history.id);
}

onOtherTab((id, history) => {
  if (gesture?.id === id) gesture = null;
  if (history) histories.set(id, history);
  else histories.delete(id);
  changed();
});
for (const type of ["change", "focusout", "pagehide"]) addEventListener(type, endGesture);
