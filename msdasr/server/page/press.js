// The one guard against tremor. Every touch, click and key goes through here, whatever it lands on. A press counts only
// if the hand was still for `choices.steady` seconds before it, and one that does not count starts that time again.
// A press that counts is announced as a "press" event, then clicks the control on which it began.

import { choices } from "./choices.js";

const SLIDE = 40; // pixels that a finger may drift off a control, or scroll the page, and still press

let stillSince = -Infinity;
let contact = null; // the finger or mouse button that is down
let heldKey = null;

const tooSoon = (event) => event.timeStamp - stillSince < 1000 * choices.steady;
const aimOf = (event) => choices.scan ? document.body : event.target.closest?.("button, a[href]");

function press(control) {
  if (!dispatchEvent(new Event("press", { cancelable: true }))) return;
  control.focus({ preventScroll: true });
  control.click();
}

function down(event, { clientX: x, clientY: y, identifier }) {
  const control = aimOf(event), meant = !tooSoon(event);
  contact = control || !meant ? { control, meant, x, y, identifier, top: control?.getBoundingClientRect().top } : null;
}

function up(event, { clientX, clientY }) {
  const { control, meant, x, y, top } = contact;
  contact = null;
  if (event.cancelable) event.preventDefault();
  const stayedOn = control?.contains(document.elementFromPoint(clientX, clientY)) && control.getBoundingClientRect().top === top;
  if (!stayedOn && Math.hypot(clientX - x, clientY - y) > SLIDE) return;
  stillSince = event.timeStamp;
  if (meant) press(control);
}

function keyAimOf(event) {
  if (event.key === "Enter" && event.target.dataset?.enter && !choices.scan) return document.getElementById(event.target.dataset.enter);
  return aimOf(event);
}

const HANDLERS = {
  touchstart(event) {
    const held = [...event.touches].some(({ identifier }) => identifier === contact?.identifier);
    if (!held || event.touches.length === 1) down(event, event.changedTouches[0]);
  },
  touchend(event) {
    const touch = [...event.changedTouches].find(({ identifier }) => identifier === contact?.identifier);
    if (touch) up(event, touch);
    else if (contact && event.cancelable) event.preventDefault(); // a second finger
  },
  touchcancel() { contact = null; },
  mousedown(event) {
    if (event.button && !choices.scan) return;
    down(event, event);
    if (choices.scan || contact?.meant === false) event.preventDefault(); // the focus stays where it is
  },
  mouseup(event) { if (contact) up(event, event); },
  contextmenu(event) { if (contact || choices.scan) event.preventDefault(); },
  dragstart(event) { if (contact) event.preventDefault(); },

  // The browser's own click comes too soon after the press above. A screen reader's comes alone, and counts.
  click(event) {
    const control = aimOf(event), meant = !tooSoon(event);
    if (!control && meant) return;
    event.preventDefault();
    event.stopPropagation();
    stillSince = event.timeStamp;
    if (meant) press(control);
  },

  keydown(event) {
    if (!["Enter", " ", "Escape"].includes(event.key) || event.isComposing) return;
    const escapes = event.key === "Escape", control = keyAimOf(event);
    const meant = !tooSoon(event) && !(event.repeat && heldKey);
    if (meant && !control && !escapes) return; // typing
    event.preventDefault();
    [stillSince, heldKey] = [event.timeStamp, event.key];
    if (meant && escapes) dispatchEvent(new Event("escape"));
    else if (meant) press(control);
  },
  keyup(event) {
    if (event.key !== heldKey) return;
    event.preventDefault();
    [stillSince, heldKey] = [event.timeStamp, null];
  },
};

for (const [type, handle] of Object.entries(HANDLERS)) {
  addEventListener(type, (event) => event.isTrusted && handle(event), { capture: true, passive: type === "touchstart" });
}
