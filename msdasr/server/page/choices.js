// What this browser remembers, in all of its tabs.

const DEFAULTS = { dwell: 2, steady: 0.5, manual: false, aloud: false };

export const choices = {};
export const changes = new EventTarget(); // "change" follows any change to what the page shows

export const redraw = () => changes.dispatchEvent(new Event("change"));
const stored = () => JSON.parse(localStorage.msdasr ?? "{}");

function load() {
  Object.assign(choices, DEFAULTS, stored());
  redraw();
}

export function choose(values) {
  localStorage.msdasr = JSON.stringify({ ...stored(), ...values });
  load();
}

addEventListener("storage", load);
load();
