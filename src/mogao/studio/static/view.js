// Something on the page that takes time to make, and that catches up with the document by itself.

import { isConnected } from "./client.js";
import { report, setNotes } from "./notes.js";
import { busyWith, changed, onChange, pause } from "./updates.js";

const SECONDS_BETWEEN_TRIES = [1, 2, 5, 15, 30];

export class View {
  shown = null;
  #failed = null;
  #failures = 0;
  #isHeld = false;
  #isLoading = false;

  // `wanted` gives a text that names what should be shown, or nothing. `load` makes it, and gives false if it gave up.
  constructor({ wanted, load, isLocal = false }) {
    Object.assign(this, { wanted, load, isLocal });
    onChange(() => this.update());
  }

  get isCurrent() {
    return Boolean(this.shown) && this.shown === this.wanted();
  }

  get isStuck() {
    return !this.isCurrent && (this.#isHeld || !isConnected());
  }

  // One load at a time: changes that come meanwhile collapse into one more, for the latest.
  update() {
    const key = this.wanted();
    if (this.#failed && key !== this.#failed) this.#recover();
    if (!key || key === this.shown || this.#isHeld || this.#isLoading || !(this.isLocal || isConnected())) return;
    this.#isLoading = true;
    busyWith(this.#run(key));
  }

  async #run(key) {
    try {
      if ((await this.load()) !== false) this.shown = key;
      this.#recover();
    } catch (error) {
      if (!error.isConnection && key === this.wanted()) this.#fail(key, error);
    }
    this.#isLoading = false;
    changed();
  }

  #fail(key, error) {
    [this.#failed, this.#isHeld] = [key, true];
    report(this, error, { action: "preview" });
    if (error.status === 400) return; // The same choices would be refused again.
    pause(1000 * (SECONDS_BETWEEN_TRIES[this.#failures++] ?? SECONDS_BETWEEN_TRIES.at(-1))).then(() => {
      this.#isHeld = false;
      this.update();
    });
  }

  #recover() {
    [this.#failed, this.#failures, this.#isHeld] = [null, 0, false];
    setNotes(this);
  }
}
