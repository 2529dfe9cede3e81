// Whenever anything changes, every part of the page draws itself again from the current document.

import { $ } from "./dom.js";

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
export const changed = () => listeners.forEach((listener) => listener());

let pending = 0;

export async function busyWith(work) {
  pending++;
  $("#desk").setAttribute("aria-busy", true);
  try {
    return await work;
  } finally {
    $("#desk").setAttribute("aria-busy", --pending > 0);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// One run of `task` at a time. Calls that come meanwhile become one more run, with the latest arguments.
export function latestWins(task) {
  let running, next;
  async function drain() {
    try {
      while (next) {
        const latest = next;
        next = null;
        await task(...latest);
      }
    } finally {
      running = null;
    }
  }
  return (...latest) => {
    next = latest;
    return (running ??= Promise.resolve().then(drain));
  };
}
