// Making, opening, copying and deleting profiles.

import { $, button, complain, count, fill, notify, onPress } from "./dom.js";
import { call, own, pathOf, setProfile, slowly, state } from "./state.js";

function open(profile) {
  setProfile(profile);
  notify("");
  location.hash = profile.phrases.length ? "speak" : "phrases";
}

function confirmed(title, text) {
  $("confirm-title").textContent = title;
  $("confirm-text").textContent = text;
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => { $("confirm").onclose = () => resolve($("confirm").returnValue === "yes"); });
}

async function renderOthers() {
  const others = (await call("GET", "profiles")).filter(({ id }) => id !== state.profile?.id);
  $("others-part").hidden = !others.length;
  fill($("others"), others.map((other) => button(other.name, async () => open(await call("GET", pathOf(other))))));
}

function render() {
  const { profile } = state;
  $("profile-title").textContent = profile?.name ?? "Welcome";
  $("welcome").hidden = Boolean(profile);
  $("current").hidden = !profile;
  if (profile) {
    $("facts").textContent = `${count(profile.phrases.length, "phrase")} and ${count(profile.recordings.length, "recording")}, on the model “${profile.model}”.`;
    $("export").href = `api/${pathOf(profile, "/export")}`;
  }
  renderOthers().catch(complain);
}

onPress($("create"), async () => {
  const name = $("name").value.trim() || $("name").placeholder;
  open(await slowly("Making the profile…", call("POST", "profiles", { name })));
  $("name").value = "";
}, "submit");
onPress($("import"), () => $("archive").click());
onPress($("archive"), async () => {
  const [file] = $("archive").files;
  if (!file) return;
  const work = call("POST", "import", file).finally(() => { $("archive").value = ""; });
  open(await slowly("Importing. Each recording is learned again, which can take a minute…", work));
}, "change");
onPress($("rebuild"), async () => {
  setProfile(await slowly("Rebuilding. Each recording is learned again, which can take a minute…", own("POST", "/rebuild")));
  notify(`Rebuilt on the model “${state.profile.model}”.`);
});
onPress($("delete"), async () => {
  const { name, recordings } = state.profile;
  if (!await confirmed(`Delete “${name}”?`, `Its phrases and ${count(recordings.length, "recording")} will be gone. This cannot be undone.`)) return;
  await own("DELETE", "");
  setProfile(null);
  $("profile-title").focus();
  notify(`Deleted “${name}”.`);
});

export default render;
