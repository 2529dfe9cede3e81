// Notes and errors. Each belongs to a topic, whose owner withdraws it when it stops being true.
// A note is {word} for the page's own words or {line} for the server's, perhaps with {name, action, isWarning}.

import { $, fromTemplate, setText, showList } from "./dom.js";
import { explain } from "./reasons.js";
import { onChange } from "./updates.js";
import { word } from "./words.js";

// A failure that is the user's to know of, and no fault of the page. `status` is 0 if nothing answered.
export class Refusal extends Error {
  constructor(note, status) {
    super(note.line ?? note.word);
    Object.assign(this, { note, status });
  }

  get isConnection() {
    return this.status === 0 || this.status === 401;
  }
}

const topics = new Map(); // topic -> Map(the note as JSON -> whether it was dismissed)
const conditions = new Map();

// The notes go once `isStillTrue` says no.
export function setNotes(topic, notes = [], isStillTrue = () => true) {
  const before = topics.get(topic);
  if (!before?.size && !notes.length) return;
  topics.set(topic, new Map(notes.map((note) => JSON.stringify(note)).map((json) => [json, before?.get(json)])));
  conditions.set(topic, isStillTrue);
  showNotes();
}

export const warnings = (lines, name) => lines.map((line) => ({ line, name, isWarning: true }));

// `about` says what was being done, and to which file.
export function report(topic, error, about, isStillTrue) {
  if (!(error instanceof Refusal)) console.error(error);
  topics.delete(topic);
  setNotes(topic, [{ ...(error.note ?? { line: error.message }), ...about }], isStillTrue);
}

function showNotes() {
  const standing = [...topics.values()].flatMap((notes) => [...notes].filter(([, isDismissed]) => !isDismissed));
  const create = (json) => {
    const row = fromTemplate("note");
    $("button", row).onclick = () => {
      for (const notes of topics.values()) if (notes.has(json)) notes.set(json, true);
      showNotes();
    };
    return row;
  };
  showList($("#notes"), [...new Set(standing.map(([json]) => json))].reverse(), String, create, (row, json) => {
    const note = JSON.parse(json);
    const { text, detail = "" } = explain(note);
    row.className = note.isWarning ? "warning" : "error";
    setText($("p", row), text);
    setText($("details span", row), detail);
    $("details", row).hidden = !detail;
    $("button", row).setAttribute("aria-label", word("close"));
  });
}

onChange(() => {
  for (const [topic, isStillTrue] of conditions) if (!isStillTrue()) topics.delete(topic);
  showNotes();
});
