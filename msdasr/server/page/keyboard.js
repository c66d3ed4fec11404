// Typing by one switch: a row, then a key. Common letters come first, so they take the fewest steps.

import { choice, show } from "./dialogs.js";
import { button, group, make } from "./dom.js";

const COMMON = ["eatinsh", "orldcum", "wfgypbv", "kjxqz", ".,'?!-:"];
const RARE = ["01234", "56789", "+/%&@()", "£$€ßæøł"];
const ACCENTS = "éèêëñçå"; // each key puts its accent on the last letter

export function typeInto(field) {
  const typed = make("p", { id: "typed", role: "status", dir: "auto" }, field.value);
  const edit = (change) => () => {
    field.value = typed.textContent = change(field.value);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    typed.scrollTop = typed.scrollHeight;
  };
  const changeLast = (change) => edit((text) => {
    const last = [...new Intl.Segmenter().segment(text)].at(-1);
    return last ? text.slice(0, last.index) + change(last.segment) : text;
  });
  const append = (key) => edit((text) => text + (/(^|\n|[.?!] )$/.test(text) && /[a-z]/.test(key) ? key.toUpperCase() : key));
  const keys = (row) => [...row].map((key) => button(key, append(key)));
  const accent = (example) => button(example, changeLast((letter) => (letter + example.normalize("NFD")[1]).normalize()), { "aria-label": `Accent as in ${example}` });
  const rows = [
    [button("Space", append(" ")), button("Erase", changeLast(() => "")), choice("Done", null, { class: "primary" })],
    ...COMMON.map(keys),
    [
      button("Capital", changeLast((letter) => letter === letter.toUpperCase() ? letter.toLowerCase() : letter.toUpperCase())),
      button("Erase word", edit((text) => text.replace(/\S*\s*$/, ""))),
      field.matches("textarea") && button("New line", append("\n")),
    ],
    [...ACCENTS].map(accent),
    ...RARE.map(keys),
  ];
  show(make("dialog", { id: "keyboard", "aria-label": "Keyboard" }, typed, make("div", { id: "keys" }, ...rows.map((row) => group("row", ...row)))));
}
