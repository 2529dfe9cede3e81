// The studio's tabs. `shelf` is the role of the files on a tab's shelf, and `order` is what it adds to a request.

import { setup } from "./client.js";

const hexDigits = (color) => color.slice(1);

// The photo's own format if the studio writes it, and otherwise one that keeps its transparency and depth.
function fittingFormat({ name, alpha, bits }) {
  const ending = name
    .split(".")
    .pop()
    .toLowerCase()
    .replace(/^tiff$/, "tif");
  const keeps = (format) => setup.holds[format].bits >= bits && (setup.holds[format].alpha || !alpha);
  return [ending, ...setup.formats.stylize].find((format) => setup.formats.stylize.includes(format) && keeps(format));
}

export const TASKS = {
  stylize: {
    tools: ["compare", "move", "loupe", "mask"],
    shelf: "style",
    mostOnShelf: 12,
    // The styles on the shelf come along, so that a series of photos can be painted alike.
    start: (photo, last) => ({
      style: last?.style ?? setup.style,
      shelf: last?.shelf ?? [],
      format: fittingFormat(photo),
    }),
    isReady: () => true,
    order: ({ style }) => ({ style }),
  },
  recolor: {
    tools: ["compare", "move", "loupe", "mask", "pin"],
    shelf: "reference",
    mostOnShelf: setup.mostReferences,
    start: () => ({ format: setup.formats.recolor[0] }),
    isReady: ({ shelf, pins }) => shelf.length + pins.length > 0,
    order: ({ shelf, pins }) => ({
      references: shelf.map(({ key }) => key),
      pins: pins.map(({ now, was }) => `${hexDigits(now)}=${hexDigits(was)}`),
    }),
  },
};
