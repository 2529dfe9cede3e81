// One widget for each control that the server describes. A document holds only those that are off their defaults.

import { setup } from "./client.js";
import { current, edit } from "./documents.js";
import { $, $$, fromTemplate, setProperties, setText, setValue, showList } from "./dom.js";
import { controlsOf } from "./orders.js";
import { aboutLatest } from "./preview.js";
import { TASKS } from "./tasks.js";
import { onChange } from "./updates.js";
import { choiceName, controlHelp, controlName, controlRank, word } from "./words.js";

const RIVALS = { size: "paper", paper: "size" }; // Setting one clears the other.
const FIRST_GROUND = "#a03020";
const STOPS_PER_DOUBLING = 4;
const range = (steps, at) => Array.from({ length: steps + 1 }, (_, step) => at(step));
const times = (multiple) => `× ${multiple}`;

// The values that a slider stops at, and how to write one.
function scaleOf({ min, max, whole, default: usual }) {
  const withUsual = (stops) => [...new Set([...stops, usual ?? min])].sort((one, other) => one - other);
  if (whole) return [range(max - min, (step) => min + step), String];
  if (min > 0 && max >= 8 * min) {
    const steps = Math.round(STOPS_PER_DOUBLING * Math.log2(max / min));
    const stops = range(steps, (step) => +(min * (max / min) ** (step / steps)).toPrecision(2)).slice(1, -1);
    return [withUsual([min, ...stops, max]), times];
  }
  const stops = withUsual(range(100, (step) => +(min + ((max - min) * step) / 100).toPrecision(6)));
  if (min === 0 && max === 1) return [stops, (share) => `${Math.round(100 * share)}%`];
  return [stops, usual === 1 ? times : String];
}

// A widget is {element, show(value)}, and calls `set` with each new value.

// An unset control has a stop of its own, which lies at the style's value, or else comes first.
function slider(control, set) {
  const [element, [numbers, writeNumber]] = [fromTemplate("slider"), scaleOf(control)];
  let stops;
  const input = Object.assign($("input", element), { oninput: () => set(stops[input.value]) });
  const show = (value) => {
    const own = aboutLatest().own?.[control.name] ?? -Infinity;
    const unset = control.default === null ? [null] : [];
    stops = [...numbers.filter((stop) => stop <= own), ...unset, ...numbers.filter((stop) => stop > own)];
    const above = stops.findIndex((stop) => stop !== null && stop >= value);
    const text = value === null ? choiceName(control, null) : writeNumber(value);
    input.max = stops.length - 1;
    input.value = stops.includes(value) ? stops.indexOf(value) : above < 0 ? input.max : above;
    input.setAttribute("aria-valuetext", text);
    setText($("samp", element), text);
    setProperties(input, { filled: input.value / input.max });
  };
  return { element, show };
}

// An empty field means the default.
function field(control, set, parse, attributes = {}) {
  const element = fromTemplate("field");
  const input = Object.assign($("[type=text]", element), attributes);
  input.onchange = () => set(input.value.trim() ? parse(input.value.trim()) : control.default);
  const show = (value) => {
    setValue(input, [value ?? []].flat().join(", "));
    input.placeholder = choiceName(control, null);
  };
  return { element, show };
}

const WIDGETS = {
  slider,
  switch(control, set) {
    const element = fromTemplate("switch");
    const input = Object.assign($("input", element), { onchange: () => set(input.checked) });
    return { element, show: (value) => (input.checked = value) };
  },
  choice(control, set) {
    const element = fromTemplate("choice");
    const choices = control.default === null ? [null, ...control.choices] : control.choices;
    const select = Object.assign($("select", element), { onchange: () => set(choices[select.selectedIndex]) });
    select.append(...choices.map((choice) => new Option("", choice)));
    const show = (value) => {
      choices.forEach((choice, index) => setText(select.options[index], choiceName(control, choice)));
      select.selectedIndex = choices.indexOf(value);
    };
    return { element, show };
  },
  ground(control, set) {
    const picker = Object.assign($("[type=color]", fromTemplate("field")), { value: FIRST_GROUND });
    picker.oninput = () => set(picker.value);
    const choose = (choice) => set(choice === "color" ? picker.value : choice);
    const { element, show } = WIDGETS.choice({ ...control, choices: ["auto", "color"] }, choose);
    $(".row", element).append(picker);
    const showBoth = (value) => {
      picker.hidden = !value?.startsWith("#");
      if (!picker.hidden) setValue(picker, value);
      show(picker.hidden ? value : "color");
    };
    return { element, show: showBoth };
  },
  color(control, set) {
    const { element, show } = field(control, set, String);
    const picker = Object.assign($("[type=color]", element), { hidden: false, oninput: () => set(picker.value) });
    const showBoth = (value) => {
      show(value);
      setValue(picker, /^#[0-9a-f]{6}$/i.test(value) ? value : "#e7dabf");
    };
    return { element, show: showBoth };
  },
  number: (control, set) =>
    field(control, set, Number, {
      type: "number",
      min: control.min ?? "",
      max: control.max ?? "",
      step: control.whole ? 1 : "any",
    }),
  list: (control, set) => field(control, set, (text) => text.split(/[\s,，;]+/).filter(Boolean)),
  text: (control, set) => field(control, set, String),
};

function createControl(control) {
  const { name } = control;
  const set = (value) => {
    const isUsual = JSON.stringify(value) === JSON.stringify(control.default);
    const change = ({ controls: { [name]: _, ...others } }) => {
      if (isUsual) return { controls: others };
      delete others[RIVALS[name]];
      return { controls: { ...others, [name]: value } };
    };
    edit(change, { during: name });
  };
  const { element, show } = WIDGETS[control.kind](control, set);
  $$("input, select", element)[0].name = name;
  return Object.assign(element, { show });
}

function showControls(parent, controls, doc) {
  const [values, fixed] = [controlsOf(doc), TASKS[doc.task].fixed(doc)];
  const keyOf = ({ name }) => `${doc.id}/${name}`;
  showList(parent, controls, keyOf, createControl, (element, control) => {
    setText($("span", element), controlName(control));
    element.title = controlHelp(control);
    element.show(values[control.name] === undefined ? control.default : values[control.name]);
    $("[name]", element).disabled = control.name in fixed;
  });
}

onChange(() => {
  const doc = current();
  if (!doc) return;
  const controls = [...setup.controls[doc.task]].sort((one, other) => controlRank(one.name) - controlRank(other.name));
  const { groups } = TASKS[doc.task];
  const folded = Object.values(groups).flat();
  const unfolded = controls.filter(({ name }) => !folded.includes(name));
  showControls($("#unfolded"), unfolded, doc);
  const showGroup = (group, heading) => {
    const members = controls.filter(({ name }) => groups[heading].includes(name));
    const inUse = members.filter(({ name }) => name in doc.controls);
    setText($("summary span", group), word(heading));
    setText($("summary small", group), inUse.map(controlName).join(" · "));
    showControls($("div", group), members, doc);
  };
  showList($("#groups"), Object.keys(groups), String, () => fromTemplate("group"), showGroup);
  $("#reset").disabled = !Object.keys(doc.controls).length;
});

$("#reset").onclick = () => edit(() => ({ controls: {} }));
