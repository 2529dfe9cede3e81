// Drawing a mask's strokes. A stroke is {radius, softness, erases, dabs}, and `dabs` is [x, y, x, y, …].
// Places are shares of the picture's sides, and the radius is a share of its longer side.

const LONGEST_SIDE = 2560;
const GRADIENT_STOPS = 8;

export class StrokeCanvas {
  #drawn = []; // [stroke, how many numbers of its dabs]
  #ground;

  // An eraser either cuts a hole, or paints black over whatever the server lays beneath.
  constructor(canvas, erasesToBlack) {
    Object.assign(this, { canvas, erasesToBlack, context: canvas.getContext("2d") });
  }

  // Only what has been added since the last call is drawn. `beneath` is a picture to start from.
  draw(photo, strokes, beneath = null) {
    const goesOn = this.#ground?.[0] === photo.key && this.#ground[1] === beneath;
    if (!goesOn || this.#drawn.some(([stroke], index) => stroke !== strokes[index])) {
      const scale = Math.min(LONGEST_SIDE / Math.max(...photo.size), 1);
      const [width, height] = photo.size.map((side) => Math.max(Math.round(side * scale), 1));
      Object.assign(this.canvas, { width, height });
      if (beneath) this.context.drawImage(beneath, 0, 0, width, height);
      this.#ground = [photo.key, beneath];
      this.#drawn = [];
    }
    strokes.forEach((stroke, index) => {
      const done = this.#drawn[index]?.[1] ?? 0;
      if (done < stroke.dabs.length) this.#dab(stroke, done);
      this.#drawn[index] = [stroke, stroke.dabs.length];
    });
  }

  #dab({ radius: share, softness, erases, dabs }, first) {
    const {
      context,
      canvas: { width, height },
    } = this;
    const radius = Math.max(share * Math.max(width, height), 0.75);
    const level = erases ? 0 : 255;
    const gradient = context.createRadialGradient(0, 0, 0, 0, 0, radius);
    for (let stop = 0; stop <= GRADIENT_STOPS; stop++) {
      const inward = 1 - stop / GRADIENT_STOPS; // Dabs overlap, so each must fade sooner than the edge should.
      gradient.addColorStop(1 - softness * inward, `rgba(${level}, ${level}, ${level}, ${inward ** 2.5})`);
    }
    context.fillStyle = softness ? gradient : `rgb(${level}, ${level}, ${level})`;
    context.globalCompositeOperation = erases && !this.erasesToBlack ? "destination-out" : "source-over";
    for (let index = first; index < dabs.length; index += 2) {
      context.setTransform(1, 0, 0, 1, dabs[index] * width, dabs[index + 1] * height);
      context.beginPath();
      context.arc(0, 0, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

// Carry a stroke on to `place`, in dabs that lie close enough to make a smooth edge.
export function extendStroke({ radius, dabs }, place, size) {
  const [x, y] = dabs.slice(-2);
  const length = Math.hypot((place.x - x) * size[0], (place.y - y) * size[1]) / Math.max(...size);
  const step = radius / 4 / length;
  for (let share = step; share <= 1; share += step) dabs.push(x + share * (place.x - x), y + share * (place.y - y));
}
