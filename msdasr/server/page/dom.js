// Building elements, showing notices, and running what a press starts. Users' text only ever becomes text nodes.

const TREMOR_MS = 400; // a second press this soon after the first is not meant
const PAGE = 12;

export const $ = (id) => document.getElementById(id);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

export function button(label, action, attributes = {}) {
  const element = make("button", { type: "button", dir: "auto", ...attributes }, label);
  onPress(element, action);
  return element;
}

// Unlike `disabled`, this leaves the focus where it is.
export function enable(element, enabled) {
  element.setAttribute("aria-disabled", !enabled);
}

export function showPhrase(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.classList.toggle("long", text.length > 28);
}

// Replace a container's children. The focus stays at its place among the buttons, so a keyboard is never thrown back.
export function fill(container, children) {
  const place = [...container.querySelectorAll("button")].indexOf(document.activeElement);
  container.replaceChildren(...children);
  if (place < 0) return;
  const buttons = container.querySelectorAll("button");
  (buttons[Math.min(place, buttons.length - 1)] ?? document.querySelector("section:not([hidden]) h1")).focus();
}

// A list of any length, a page at a time. `row` gives an item's text, note, whether to flag that, and named actions.
export function fillList(list, items, row) {
  const shown = Number(list.dataset.shown ?? PAGE);
  const rows = items.slice(0, shown).map(row).map(({ text, note, flag, actions }) =>
    make("li", { "data-group": "" },
      make("p", {}, make("b", { dir: "auto" }, text), make("small", { class: flag ? "flag" : "" }, note)),
      ...Object.entries(actions).map(([label, action]) => button(label, action, { "aria-label": `${label} ${text}` }))));
  if (items.length > shown) {
    rows.push(make("li", {}, make("p", {}, `${(items.length - shown).toLocaleString("en")} more`), button("Show more", () => {
      list.dataset.shown = 2 * shown;
      fillList(list, items, row);
    })));
  }
  fill(list, rows);
}

// A notice stays until it is dismissed or replaced.
export function notify(text, actions = {}, trouble = false) {
  $("news").textContent = trouble ? "" : text;
  $("trouble").textContent = trouble ? text : "";
  $("notice").className = text ? `shown ${trouble ? "trouble" : ""}` : "";
  const buttons = text ? Object.entries({ ...actions, Dismiss: () => notify("") }) : [];
  fill($("notice-actions"), buttons.map(([label, action]) => button(label, action)));
  if (trouble) $("notice").scrollIntoView({ block: "nearest" });
}

export function complain(error) {
  notify(error.message, error.retry ? { "Try again": error.retry } : {}, true);
}

let lastPress = { at: -Infinity, what: null };

export function isTremor(what) {
  const repeated = what === lastPress.what && performance.now() - lastPress.at < TREMOR_MS;
  if (!repeated) lastPress = { at: performance.now(), what };
  return repeated;
}

// Presses on a control are ignored while its last one is still at work. A tremor's second click is ignored even if
// another control has taken the place of the first.
export function onPress(element, action, type = "click") {
  let working = false;
  element.addEventListener(type, async (event) => {
    event.preventDefault();
    if (working || element.getAttribute("aria-disabled") === "true") return;
    const pressedAgain = event.isTrusted && isTremor(event.detail > 0 ? spot(event) : element);
    if (pressedAgain) return;
    working = true;
    try {
      await action();
    } catch (error) {
      complain(error);
    } finally {
      working = false;
    }
  });
}

let lastSpot = { x: NaN, y: NaN };

function spot({ clientX: x, clientY: y }) {
  if (!(Math.hypot(x - lastSpot.x, y - lastSpot.y) < 25)) lastSpot = { x, y };
  return lastSpot;
}
