// Building elements, and running what a press starts. Users' text only ever becomes text nodes.

import { state } from "./state.js";

const PAGE = 8;
const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const $ = (id) => document.getElementById(id);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const quoted = (texts, type = "conjunction") => new Intl.ListFormat("en", { type }).format(texts.map((text) => `“${text}”`));
export const some = (texts, noun) => texts.length === 1 ? quoted(texts) : count(texts.length, noun);
export const when = (date) => date ? DATES.format(new Date(date)) : "";
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const holds = (text, sought) => !sought || text.toLowerCase().includes(sought.trim().toLowerCase());
export const toTop = () => document.querySelector("main").scrollTo(0, 0);

export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

// A screen reader says a live region again whenever it is written.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Unlike `disabled`, this leaves the focus where it is.
export function enable(element, enabled) {
  element.setAttribute("aria-disabled", !enabled);
}

// Put the next step under the keyboard and the switch.
export function suggest(element) {
  element.focus();
  element.dispatchEvent(new Event("suggest", { bubbles: true }));
}

const actions = new WeakMap();
let moves = 0;

// A test of whether the user is still waiting. If they have gone on to something else, a late reply must not move them.
export function stillWaiting() {
  const then = moves;
  return () => moves === then;
}

// `action` gets the profile that is open at the press. A control rests while its last press is at work on that profile.
export function onPress(element, action) {
  const working = new Set();
  actions.set(element, action);
  element.addEventListener("click", async () => {
    const { profile } = state;
    if (working.has(profile) || element.getAttribute("aria-disabled") === "true") return;
    dispatchEvent(new Event("move"));
    working.add(profile);
    element.ariaBusy = true;
    try {
      await actions.get(element)(profile);
    } finally {
      working.delete(profile);
      element.ariaBusy = null;
    }
  });
}

export function button(label, action, attributes = {}) {
  const element = make("button", { type: "button", dir: "auto", ...attributes }, label);
  onPress(element, action);
  return element;
}

export const group = (kind, ...children) => make("div", { class: kind, "data-group": "" }, ...children);

export function inGroups(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

const markups = new WeakMap();
const buttonsOf = (element) => element.matches("button") ? [element] : [...element.querySelectorAll("button")];

// Replace a container's children. Those that look the same stay, with the focus and the highlight. If the focused one
// goes, the focus rests on its neighbour's edge: near for Tab, and safe from a stray Enter.
export function fill(container, children) {
  const old = [...container.children], focused = document.activeElement, place = old.findIndex((child) => child.contains(focused));
  const spare = new Set(old);
  const now = children.filter(Boolean).map((child) => {
    const markup = child.outerHTML, same = [...spare].find((other) => markups.get(other) === markup);
    markups.set(child, markup);
    if (!same) return child;
    spare.delete(same);
    buttonsOf(child).forEach((fresh, at) => actions.set(buttonsOf(same)[at], actions.get(fresh)));
    return same;
  });
  if (now.length === old.length && now.every((child, at) => child === old[at])) return;
  container.replaceChildren(...now);
  if (place < 0) return;
  const near = now[Math.min(place, now.length - 1)];
  const rest = focused.isConnected ? focused : near && !near.matches("button") ? near : container.closest("dialog, main, footer");
  if (rest !== focused) rest.tabIndex = -1;
  rest.focus({ preventScroll: true });
}

function row({ id = "", text, notes = [], flag, actions = {}, more = [] }) {
  const buttons = Object.entries(actions).map(([label, action]) => button(label, action, { "aria-label": `${label} ${text}` }));
  return make("li", { "data-group": "", "data-id": id },
    make("div", {}, make("b", { dir: "auto" }, text), flag && make("small", { class: "flag" }, flag), ...notes.map((note) => note && make("small", {}, note))),
    buttons.length && make("div", { class: "row" }, ...buttons), ...more);
}

// A list of any length, a page at a time. It starts again from its first page when `subject` changes.
export function fillList(list, items, describe, subject = "") {
  if (list.dataset.subject !== subject) Object.assign(list.dataset, { subject, first: 0 });
  const first = Math.max(0, Math.min(list.dataset.first, PAGE * Math.floor((items.length - 1) / PAGE)));
  const last = Math.min(first + PAGE, items.length), rows = items.slice(first, last).map(describe).map(row);
  const turn = (label, to, open) => button(label, () => {
    list.dataset.first = to;
    fillList(list, items, describe, subject);
    list.firstChild.tabIndex = -1;
    list.firstChild.focus();
  }, { "aria-disabled": !open });
  if (items.length > PAGE) {
    const more = [make("div", { class: "row" }, turn("Previous", first - PAGE, first > 0), turn("Next", last, last < items.length))];
    rows.push(row({ text: `${first + 1} to ${last} of ${items.length.toLocaleString("en")}`, more }));
  }
  fill(list, rows);
}

addEventListener("hashchange", () => dispatchEvent(new Event("move")));
addEventListener("move", () => moves++);
