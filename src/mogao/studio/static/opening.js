// Files that come in, by a drop, a paste or the chooser. Each is either taken, or named in a note.

import { call, setup, upload } from "./client.js";
import { current, documentById, edit, openDocument, setWorkspace, workspace } from "./documents.js";
import { $, $$ } from "./dom.js";
import { editMask } from "./mask.js";
import { Refusal, report, setNotes } from "./notes.js";
import { keepFile } from "./storage.js";
import { TASKS } from "./tasks.js";
import { busyWith } from "./updates.js";

const SAMPLE_SIDE = 2048;
let queue = Promise.resolve(); // Files are taken one by one, so that they keep their order.

// A File only points at the disk, and stops working when that is renamed or changed. So the page keeps a copy.
async function receive(file, query) {
  if (file.size > setup.mostBytes) throw new Refusal({ word: "tooLarge", limit: setup.mostBytes / 1e6 });
  const blob = await new Response(file.stream())
    .blob()
    .catch(() => Promise.reject(new Refusal({ word: "unreadable" })));
  const named = { name: file.name, ...query };
  const facts = await upload(blob, named);
  const small = query.role === "style" ? null : (await call(`uploads/${facts.key}?mask=${query.role === "mask"}`)).blob;
  keepFile(facts.key, { blob, query: named, small });
  return facts;
}

export function addToShelf(file, id) {
  edit(
    ({ task, shelf }) => {
      const { shelf: role, mostOnShelf: limit } = TASKS[task];
      const isNew = !shelf.some(({ key }) => key === file.key);
      const isRefused = isNew && shelf.length >= limit;
      const note = isRefused ? { word: "shelfFull", limit } : { word: "onShelfAlready", isWarning: true };
      setNotes(
        `${role}/${file.name}/${file.key}`,
        isRefused || (!isNew && role === "reference") ? [{ ...note, name: file.name }] : [],
      );
      if (isRefused) return {};
      return { shelf: isNew ? [...shelf, file] : shelf, ...(role === "style" && { style: file.key }) };
    },
    { id },
  );
}

// Each takes a file for the tab and the document that were current when it came.
const TAKERS = {
  async photo(file, task, doc, controls) {
    openDocument(task, await receive(file, { role: "photo" }), controls);
  },
  async shelf(file, task, doc) {
    addToShelf(await receive(file, { role: TASKS[task].shelf }), doc.id);
  },
  async mask(
    file,
    task,
    {
      id,
      photo: {
        size: [width, height],
      },
    },
  ) {
    const loaded = await receive(file, { role: "mask", width, height });
    editMask(() => ({ loaded, strokes: [], onlyHere: true }), { id });
    if (documentById(id) === current()) setWorkspace({ tool: "mask" });
  },
};

function open(files, where, controls) {
  const [task, doc] = [workspace.task, current()];
  const action = where === "shelf" ? TASKS[task].shelf : where;
  setNotes("opening", files.length ? [] : [{ word: "noFile" }]);
  [...files].forEach((file, index) => {
    const topic = `${action}/${file.name}`;
    if (index === [...files].findIndex(({ name }) => name === file.name)) setNotes(topic);
    queue = busyWith(
      queue.then(async () => {
        try {
          if (where === "mask" && index) throw new Refusal({ word: "oneMask" });
          await TAKERS[where](file, task, doc, controls);
        } catch (error) {
          report(topic, error, { name: file.name, action, ...(error.isConnection && { word: "notOpened" }) });
        }
      }),
    );
  });
}

async function openSample() {
  const response = await fetch("sample.jpg").catch(() => call("setup")); // Which says that the server is gone.
  open([new File([await response.blob()], "china.jpg")], "photo", { size: SAMPLE_SIDE });
}

addEventListener("paste", ({ clipboardData: { files } }) => files.length && open(files, "photo"));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    const where = event.target.closest?.("[data-drop]")?.dataset.drop ?? "photo";
    document.body.dataset.over = type === "dragover" ? where : "";
    if (type === "drop") open(event.dataTransfer.files, where);
  });
}
for (const button of $$("[data-choose]")) {
  button.onclick = () => {
    const where = button.dataset.choose;
    const onchange = ({ target }) => target.files.length && open(target.files, where);
    Object.assign($("#picker"), { value: "", multiple: where !== "mask", onchange }).click();
  };
}
$("#sample").onclick = () => busyWith(openSample());
