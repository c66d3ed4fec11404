// Use by one switch. A highlight goes round the controls without end, so no choice is ever timed out. An element
// marked data-group is one stop until it is chosen; a control marked data-hold keeps the highlight.

import { isTremor } from "./dom.js";
import { typeInto } from "./keyboard.js";
import { changes, choices, choose } from "./state.js";

const CONTROLS = "button, a[href], input, textarea";

let path = []; // the groups that have been entered
let current = null, timer = 0, root = null, wasHeld = false;

const usable = (element) => element.getClientRects().length && !element.closest("[aria-disabled=true], [inert]");

function stopsIn(parent) {
  return [...parent.children].flatMap((child) => {
    if (child.matches(CONTROLS)) return usable(child) ? [child] : [];
    const inside = stopsIn(child);
    return inside.length > 1 && child.matches("[data-group]") ? [child] : inside;
  });
}

function stops() {
  const now = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  if (now !== root) [root, path] = [now, []];
  path = path.filter((group) => group.isConnected && stopsIn(group).length);
  if (path.length || root !== document.body) return stopsIn(path.at(-1) ?? root);
  return ["main", "footer", "header"].flatMap((part) => stopsIn(document.querySelector(part)));
}

function highlight(element) {
  current?.classList.remove("scanned");
  current = element;
  clearTimeout(timer);
  if (!choices.scan) return;
  current?.classList.add("scanned");
  if (current?.matches("button, a")) current.focus({ preventScroll: true });
  if (current) current.scrollIntoView({ block: current.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
  timer = setTimeout(advance, 1000 * choices.dwell);
}

function advance() {
  const held = document.querySelector("section:not([hidden]) [data-hold]");
  const again = held ?? (wasHeld && current); // once the microphone has finished, its button gets a whole turn more
  wasHeld = Boolean(held);
  if (again) return highlight(again);
  const all = stops(), next = all[all.indexOf(current) + 1];
  if (next || !path.length) return highlight(next ?? all[0]);
  highlight(path.pop());
}

export function restartScanning() {
  [path, wasHeld] = [[], false];
  highlight(choices.scan ? stops()[0] : null);
}

function press() {
  if (isTremor("switch") || !current?.isConnected) return;
  const pressed = current;
  if (pressed.matches("[data-group]")) {
    path.push(pressed);
    return highlight(stops()[0]);
  }
  if (pressed.matches("input, textarea")) typeInto(pressed);
  else pressed.click();
  // A button that may well be pressed again, such as Slower, keeps the highlight for one more turn.
  if (pressed.closest("#settings-view") || "hold" in pressed.dataset) highlight(pressed);
  else restartScanning();
}

function onSwitch(event) {
  if (!event.isTrusted) return;
  const isKey = event.type !== "click" && event.type !== "mousedown";
  if (isKey && event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault(); // a held key presses once
  if (!choices.scan) return;
  if (event.key === "Escape") return choose({ scan: false });
  if (isKey && event.key !== " " && event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
  if (event.type === "click" || (event.type === "keydown" && !event.repeat)) press();
}

for (const type of ["keydown", "keyup", "mousedown", "click"]) addEventListener(type, onSwitch, true);
changes.addEventListener("choices", () => {
  if (document.body.classList.contains("scanning") === choices.scan) return;
  document.body.classList.toggle("scanning", choices.scan);
  restartScanning();
});
document.body.classList.toggle("scanning", choices.scan);
