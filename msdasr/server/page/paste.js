// Adding phrases. A paste first shows what will become of each line, and what cannot be added stays in the box.

import { redraw } from "./choices.js";
import { choice, field, openDialog } from "./dialogs.js";
import { $, button, count, fillList, make, onPress, quoted, stillWaiting } from "./dom.js";
import { changed, tell } from "./notices.js";
import { call, Trouble } from "./server.js";

const READINGS = 3;
const FLAGS = { listed: "In your list already.", repeat: "Repeats an earlier line.", "needs saying": "This has no sound yet.", "too long": "Too long for a phrase." };
const isStuck = ({ status }) => status === "needs saying" || status === "too long";

export function listensFor({ readings }, most = READINGS) {
  const more = readings.length > most ? `, and ${count(readings.length - most, "more way")}` : "";
  return readings.length ? `Listens for ${quoted(readings.slice(0, most), "disjunction")}${more}` : "";
}

// Resolves to the lines that could not be added.
async function add(profile, phrases) {
  const waiting = stillWaiting();
  const { change, left_out: left, phrases: all } = await profile.send("POST", "/phrases", { phrases }, { slow: true });
  const added = change?.phrases_added ?? [], stuck = left.filter(isStuck);
  const text = [
    added.length === 1 && `Added “${added[0]}”. ${listensFor(all.find(({ text }) => text === added[0]))}.`,
    added.length > 1 && `Added ${count(added.length, "phrase")}.`,
    left.length > stuck.length && `Already in your list: ${left.length - stuck.length}.`,
    stuck.length && `Not added, and still in the box: ${count(stuck.length, "line")}.`,
  ].filter(Boolean).join(" ");
  const next = profile.recordings.length || !all.length ? {} : { "Next: teach": () => { location.hash = "teach"; } };
  changed(profile, change, text, next, { focus: waiting() });
  return stuck;
}

async function addLines(profile, pasted, lines) {
  const stuck = await add(profile, lines.map(({ text, said = [] }) => ({ text, said })));
  if (profile.drafts["new-phrases"] === pasted) profile.drafts["new-phrases"] = stuck.map(({ text }) => text).join("\n");
  redraw();
}

function pickColumn(profile, pasted, columns) {
  const picks = columns.map((cells, column) => choice(`${cells.join(", ")}…`, () => preview(profile, pasted, column)));
  openDialog("Which column holds the phrases?", [make("div", { class: "choices" }, ...picks, choice("Cancel", null, { class: "other" }))]);
}

function showLines(profile, pasted, lines) {
  const urgency = (line) => 2 * isStuck(line) + Boolean(line.status !== "new" || line.same_as.length);
  const fresh = lines.filter(({ status }) => status === "new").length, list = make("ul", { class: "list", "data-group": "" });
  fillList(list, lines.toSorted((a, b) => urgency(b) - urgency(a)), (line) => {
    const ask = line.status === "needs saying" && field(`How do you say “${line.text}”?`, { value: line.said?.[0] });
    if (ask) ask.oninput = ({ target }) => { line.said = [target.value.trim()].filter(Boolean); };
    return {
      id: line.line, text: line.text, more: [ask],
      flag: FLAGS[line.status] ? `Line ${line.line}: ${FLAGS[line.status]}` : line.same_as.length && `Sounds the same as ${quoted(line.same_as)}.`,
      notes: [line.status === "new" && listensFor(line)],
    };
  });
  const agree = button("Add them", async () => {
    dialog.close();
    await addLines(profile, pasted, lines);
  }, { class: "primary", id: "save" });
  const title = `${count(fresh, "new phrase")}${fresh < lines.length ? ` in ${count(lines.length, "line")}` : ""}`;
  const dialog = openDialog(title, [make("div", { class: "row" }, agree, choice("Cancel")), list]);
}

async function preview(profile, pasted, column) {
  const waiting = stillWaiting();
  const { columns, lines } = await profile.call("POST", "/phrases/preview", { text: pasted, column }, { slow: true });
  const [first] = lines, plain = lines.length === 1 && first.text === pasted.trim() && !isStuck(first) && !first.same_as.length;
  if (plain) return addLines(profile, pasted, lines);
  if (!waiting()) return tell(profile, "Your new phrases are not added yet. They are still in the box.");
  if (lines.length) return showLines(profile, pasted, lines);
  if (!columns.length || column !== undefined) throw new Trouble("Type a phrase in the box first.");
  pickColumn(profile, pasted, columns);
}

onPress($("add-phrases"), (profile) => preview(profile, profile.drafts["new-phrases"] ?? ""));
onPress($("add-everyday"), async (profile) => add(profile, await call("GET", "everyday")));
