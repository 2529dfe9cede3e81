// One slider for each control. Each moves over a list of stops.

import { $, fromTemplate } from "./dom.js";

const ORDER = ["strength", "brush", "color", "hue", "saturation", "value", "size"];
const SHARES = Array.from({ length: 101 }, (_, percent) => percent / 100);
const BRUSHES = [0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1, 1.2, 1.4, 1.7, 2, 2.4, 2.8, 3.4, 4];
const SIDES = [256, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288];

function scale(name, ownSide) {
  if (name === "brush") return [BRUSHES, (times) => `× ${times}`];
  if (name !== "size") return [SHARES, (share) => `${Math.round(100 * share)}%`];
  const sides = [...SIDES.filter((side) => side < ownSide), null, ...SIDES.filter((side) => side > ownSide)];
  return [sides, (side) => `${side ?? ownSide} px`];
}

// The sliders write into `controls`. A size of null is the picture's own.
export function showSliders(controls, ownSide, changed) {
  const sliders = ORDER.filter((name) => name in controls).map((name) => {
    const [stops, format] = scale(name, ownSide);
    const slider = fromTemplate("slider");
    const input = $("input", slider);
    const label = () => {
      input.ariaValueText = $("samp", slider).textContent = format(controls[name]);
      input.style.setProperty("--filled", input.value / input.max);
    };
    $("span", slider).dataset.word = name;
    Object.assign(input, { name, max: stops.length - 1, value: stops.indexOf(controls[name]) });
    input.oninput = () => {
      controls[name] = stops[input.value];
      label();
      changed();
    };
    label();
    return slider;
  });
  $("#sliders").replaceChildren(...sliders);
}
