// The bar: what happened, what went wrong, and Undo, which is always in the same place.

import { changes, redraw } from "./choices.js";
import { $, button, enable, fill, onPress, suggest, write } from "./dom.js";
import { Trouble } from "./server.js";
import { state, titleOf } from "./state.js";

let steps = []; // { profile, text, undo, id }, oldest first. One with no profile can be undone from anywhere.
const lastStep = () => steps.findLast(({ profile }) => !profile || profile === state.profile);

// A notice stays until the next action. `next` names the step that follows, if any.
export function notify(text, next = {}, { trouble = false, focus = true } = {}) {
  write($("news"), trouble ? "" : text);
  write($("trouble"), trouble ? text : "");
  $("bar").className = text ? `shown ${trouble ? "trouble" : ""}` : "";
  fill($("next"), Object.entries(next).map(([label, action]) => button(label, action, { class: "primary" })));
  if (focus && $("next").firstChild) suggest($("next").firstChild);
}

export function complain(error) {
  notify(error.message, {}, { trouble: true });
  const line = [...document.querySelectorAll("dialog[open] .flag[role=alert]")].at(-1); // a dialog covers the bar
  if (!line) return;
  line.textContent = error.message;
  line.scrollIntoView({ block: "nearest" });
}

// If undoing takes something away, `undo` resolves to a function of the same kind, which puts it back.
export function undoable(profile, text, undo, id) {
  steps.push({ profile, text, undo, id });
  redraw();
}

export function tell(profile, text, next, options) {
  if (profile === state.profile) notify(text, next, options);
  else notify(`In “${titleOf(profile)}”: ${text}`);
}

export function forget(ids) {
  steps = steps.filter(({ id }) => !ids.includes(id));
  redraw();
}

export async function revert(profile, change, undone, redone) {
  const { change: back } = await profile.send("POST", `/changes/${change.id}/undo`);
  undone?.();
  forget([change.id]);
  return back && (() => revert(profile, back, redone, undone));
}

// Tell of a change that the server made, and keep the way back.
export function changed(profile, change, text, next, options) {
  if (change) undoable(profile, text, () => revert(profile, change), change.id);
  tell(profile, text, next, options);
}

onPress($("undo"), async () => {
  const step = lastStep(), drop = () => { steps = steps.filter((other) => other !== step); };
  try {
    const redo = await step.undo();
    drop();
    const cancel = async () => undoable(step.profile, step.text, await redo());
    notify(`Undone: ${step.text}`, redo ? { "Cancel the undo": cancel } : {}, { focus: false });
  } catch (error) {
    if (error.status === 404) drop();
    throw error;
  } finally {
    redraw();
  }
});
changes.addEventListener("change", () => {
  enable($("undo"), Boolean(lastStep()));
  write($("last"), lastStep()?.text ?? "");
});
addEventListener("move", () => notify(""));

// No failure goes unseen, whichever action it comes from.
addEventListener("unhandledrejection", (event) => {
  complain(event.reason);
  if (event.reason instanceof Trouble) event.preventDefault();
});
