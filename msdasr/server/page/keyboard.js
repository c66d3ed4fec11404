// Typing by one switch: a row, then a key. Common letters come first, so they take the fewest steps.

import { $, button, make } from "./dom.js";

const LETTERS = ["eatinsh", "orldcum", "wfgypbv", "kjxqz'?", "0123456789"];

let field = null;

function edit(change) {
  field.value = change(field.value);
  field.dispatchEvent(new Event("input"));
  $("typed").textContent = field.value;
}

const write = (text) => () => edit((typed) => typed + (/(^|\n)$/.test(typed) ? text.toUpperCase() : text));
const newLine = button("New line", write("\n"));
const commands = [
  button("Space", write(" ")),
  button("Erase", () => edit((typed) => [...typed].slice(0, -1).join(""))),
  newLine,
  button("Done", () => $("keyboard").close(), { class: "primary" }),
];
const rows = [commands, ...LETTERS.map((row) => [...row].map((letter) => button(letter, write(letter))))];
$("keys").append(...rows.map((keys) => make("div", { class: "row", "data-group": "" }, ...keys)));

export function typeInto(element) {
  field = element;
  newLine.hidden = !field.matches("textarea");
  $("typed").textContent = field.value;
  $("keyboard").showModal();
}
