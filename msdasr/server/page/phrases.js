// The list of what can be said.

import { $, count, fill, fillList, make, notify, onPress } from "./dom.js";
import { call, own, refreshReview, setProfile, slowly, state, withText } from "./state.js";
import { ask, whyRetake } from "./teach.js";

const GROUPS = 8;

async function add(phrases) {
  const before = state.profile.phrases.length;
  setProfile(await slowly("Adding…", own("POST", "/phrases", { phrases })));
  const added = state.profile.phrases.length - before;
  const next = state.profile.recordings.length ? {} : { "Next: teach it your voice": () => { location.hash = "teach"; } };
  notify(added ? `Added ${count(added, "phrase")}.` : "That is in your list already.", next);
}

async function remove(text) {
  setProfile(await own("DELETE", withText("/phrases", text)));
  notify(`Removed “${text}”.`, { Undo: () => add([text]) });
}

function render() {
  const { phrases } = state.profile, { same = [], close = [], retakes = [] } = state.review ?? {};
  const notes = [...same.map((group) => [group, "sound the same"]), ...close.map((group) => [group, "differ in one sound"])];
  $("confusions-part").hidden = !notes.length;
  fill($("confusions"), [
    ...notes.slice(0, GROUPS).map(([group, how]) => make("li", {}, `${new Intl.ListFormat("en").format(group.map((text) => `“${text}”`))} ${how}.`)),
    ...(notes.length > GROUPS ? [make("li", {}, `And ${count(notes.length - GROUPS, "more group")}.`)] : []),
  ]);

  const sought = $("find").value.trim().toLowerCase(), needed = new Map(retakes.map((retake) => [retake.text, retake]));
  const found = phrases.filter(({ text }) => text.toLowerCase().includes(sought));
  $("phrases-part").hidden = !phrases.length;
  $("phrases-title").textContent = `${sought ? `${found.length} of ` : ""}${count(phrases.length, "phrase")}`;
  fillList($("phrases"), found, ({ text, recordings }) => ({
    text,
    note: needed.has(text) ? `Needs another take. ${whyRetake(needed.get(text))}` : recordings ? count(recordings, "recording") : "Not recorded",
    flag: needed.has(text),
    actions: { Record: () => ask(text), Remove: () => remove(text) },
  }));
  refreshReview();
}

onPress($("add-phrases"), async () => {
  if (!$("new-phrases").value.trim()) throw new Error("Type a phrase in the box first.");
  await add([$("new-phrases").value]);
  $("new-phrases").value = "";
}, "submit");
onPress($("add-everyday"), async () => add(await call("GET", "everyday")));
$("find").addEventListener("input", render);

export default render;
