// Use by one switch. A highlight goes round the controls without end, so no choice is ever timed out. An element
// marked data-group is one stop until it is chosen; a control marked data-hold keeps the highlight.

import { changes, choices, choose } from "./choices.js";
import { confirmed, topDialog } from "./dialogs.js";
import { $, onPress, toTop } from "./dom.js";
import { typeInto } from "./keyboard.js";
import { state } from "./state.js";

const CONTROLS = "button, a[href], input, textarea";
const BLIND_CLICKS = 5; // a switch that sends clicks cannot aim at the offer

let path = []; // the groups that have been entered
let current = null, timer = 0, root = null, wasHeld = false, blindClicks = 0;

// The big button keeps its turn while it waits for the server, or the highlight would have gone past by then.
const usable = (element) => element.getClientRects().length && !element.closest("[aria-disabled=true]:not(.main), [inert]");

function stopsIn(parent) {
  return [...parent.children].flatMap((child) => {
    if (child.matches(CONTROLS)) return usable(child) ? [child] : [];
    const inside = stopsIn(child);
    return inside.length > 1 && child.matches("[data-group]") ? [child] : inside;
  });
}

function stops() {
  const now = topDialog() ?? document.body;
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
  if (current?.matches(".main")) toTop();
  current?.scrollIntoView({ block: current.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
  timer = setTimeout(advance, 1000 * choices.dwell);
}

function advance() {
  const held = !topDialog() && document.querySelector("section:not([hidden]) [data-hold]");
  const again = held || (wasHeld && current); // once the microphone has finished, its button gets a whole turn more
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
  const pressed = current;
  if (!pressed || !usable(pressed)) return restartScanning();
  if (pressed.matches("[data-group]")) {
    path.push(pressed);
    return highlight(stops()[0]);
  }
  if (pressed.matches("input, textarea")) return typeInto(pressed);
  pressed.click();
  // A button that may well be pressed again, such as Slower, keeps the highlight for one more turn.
  if (current !== pressed) return;
  if (usable(pressed) && pressed.closest("#settings-view, [data-hold], [data-again]")) highlight(pressed);
  else restartScanning();
}

export async function askToStopScanning() {
  const text = "The highlight will stop, and a switch alone will no longer work this page.";
  if (!await confirmed("Turn off single switch?", text, { yes: "Turn it off", no: "Keep it on" })) return;
  choose({ scan: false });
  if (!$("settings-view").hidden) $("scan").focus(); // one more press turns it on again
}

// It is offered on this browser's first screen, and whenever no profile is open.
let firstScreen = choices.scan === undefined;
export const scanningIsOffered = () => !choices.scan && (firstScreen || !state.profile);

onPress($("offer-yes"), () => choose({ scan: true }));
addEventListener("hashchange", () => { firstScreen = false; });
addEventListener("move", () => choices.scan === undefined && choose({ scan: false }));
addEventListener("click", ({ target }) => {
  blindClicks = $("offer").hidden || target.closest(`${CONTROLS}, label, dialog`) ? 0 : blindClicks + 1;
  if (blindClicks === BLIND_CLICKS) choose({ scan: true });
});
addEventListener("press", (event) => {
  if (!choices.scan) return;
  event.preventDefault();
  press();
});
addEventListener("keydown", (event) => { // a second switch, or a helper in a hurry
  if (!choices.scan || event.key !== "Tab") return;
  event.preventDefault();
  advance();
});
addEventListener("layer", restartScanning);
addEventListener("suggest", ({ target }) => {
  if (!choices.scan || topDialog()) return;
  [path, wasHeld] = [[], false];
  highlight(target);
});
changes.addEventListener("change", () => {
  if (document.body.classList.contains("scanning") === Boolean(choices.scan)) return;
  document.body.classList.toggle("scanning", choices.scan);
  queueMicrotask(restartScanning); // once the page is drawn
});
