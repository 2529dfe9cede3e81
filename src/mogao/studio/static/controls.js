// One widget for each control that the server describes. A document holds only those that are off their defaults.

import { setup } from "./client.js";
import { current, edit } from "./documents.js";
import { $, $$, fromTemplate, setProperties, setText, setValue, showList } from "./dom.js";
import { onChange } from "./updates.js";
import { controlHelp, controlName, controlRank, word } from "./words.js";

const SIDES = [256, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288];
const STOPS_PER_DOUBLING = 4;
const range = (steps, at) => Array.from({ length: steps + 1 }, (_, step) => at(step));

// The values that a slider stops at, and how to write one.
function scaleOf({ min, max, whole, default: usual }) {
  const withUsual = (stops) => [...new Set([...stops, usual ?? min])].sort((one, other) => one - other);
  if (whole) return [range(max - min, (step) => min + step), String];
  if (min > 0 && max >= 8 * min) {
    const steps = Math.round(STOPS_PER_DOUBLING * Math.log2(max / min));
    const stops = range(steps, (step) => +(min * (max / min) ** (step / steps)).toPrecision(2)).slice(1, -1);
    return [withUsual([min, ...stops, max]), (times) => `× ${times}`];
  }
  const stops = withUsual(range(100, (step) => +(min + ((max - min) * step) / 100).toPrecision(6)));
  return [stops, min === 0 && max === 1 ? (share) => `${Math.round(100 * share)}%` : String];
}

// A widget is {element, show(value)}, and calls `set` with each new value.

function slider(stops, write, set) {
  const element = fromTemplate("slider");
  const input = Object.assign($("input", element), { max: stops.length - 1, oninput: () => set(stops[input.value]) });
  const show = (value) => {
    const above = stops.findIndex((stop) => stop !== null && stop >= value);
    input.value = stops.includes(value) ? stops.indexOf(value) : above < 0 ? input.max : above;
    input.setAttribute("aria-valuetext", write(value));
    setText($("samp", element), write(value));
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
    input.placeholder = word("auto");
  };
  return { element, show };
}

const WIDGETS = {
  slider(control, set) {
    const [stops, write] = scaleOf(control);
    return slider(
      control.default === null ? [null, ...stops] : stops,
      (value) => (value === null ? word("auto") : write(value)),
      set,
    );
  },
  size(control, set, photo) {
    const own = Math.max(...photo.size);
    const stops = [...SIDES.filter((side) => side < own), null, ...SIDES.filter((side) => side > own)];
    return slider(stops, (side) => `${side ?? own} px`, set);
  },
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
      choices.forEach((choice, index) => setText(select.options[index], word(String(choice ?? "auto"))));
      select.selectedIndex = choices.indexOf(value);
    };
    return { element, show };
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
  list: (control, set) => field(control, set, (text) => text.split(/\s*[,，]\s*/)),
  text: (control, set) => field(control, set, String),
};

function createControl(control, photo) {
  const { name } = control;
  const set = (value) => {
    const isUsual = JSON.stringify(value) === JSON.stringify(control.default);
    edit(({ controls: { [name]: _, ...others } }) => ({ controls: isUsual ? others : { ...others, [name]: value } }), {
      during: name,
    });
  };
  const { element, show } = WIDGETS[name === "size" ? "size" : control.kind](control, set, photo);
  $$("input, select", element)[0].name = name;
  return Object.assign(element, { show });
}

onChange(() => {
  const doc = current();
  if (!doc) return;
  const controls = [...setup.controls[doc.task]].sort((one, other) => controlRank(one.name) - controlRank(other.name));
  const keyOf = ({ name }) => `${doc.id}/${name}`;
  showList(
    $("#controls"),
    controls,
    keyOf,
    (control) => createControl(control, doc.photo),
    (element, control) => {
      setText($("span", element), controlName(control));
      element.title = controlHelp(control);
      element.show(control.name in doc.controls ? doc.controls[control.name] : control.default);
    },
  );
  $("#reset").disabled = !Object.keys(doc.controls).length;
});

$("#reset").onclick = () => edit(() => ({ controls: {} }));
