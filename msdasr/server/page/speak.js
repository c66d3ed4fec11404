// Say a phrase, see the result, and correct it.

import { $, button, fill, make, notify, onPress, showPhrase } from "./dom.js";
import { recorder } from "./recorder.js";
import { changes, choices, own, reload, saveRecording, state, withText } from "./state.js";
import { say } from "./voice.js";

const ALTERNATIVES = 4;
const PICKS = 16, PICKS_IN_A_ROW = 4;

let heard = null; // { audio, result, chosen, learned }
const shown = () => heard?.chosen ?? heard?.result.text ?? "";

const microphone = recorder($("speak-recorder"), {
  working: "Working out what you said…",
  async use(audio) {
    heard = { audio, result: await own("POST", `/recognize?alternatives=${ALTERNATIVES + 1}`, audio) };
    render();
    if (choices.aloud && shown()) await say(shown());
  },
});

async function teach(text) {
  const mine = heard, before = state.profile.phrases.length;
  if (mine.chosen) return;
  const sayIt = choices.aloud && text !== shown();
  Object.assign(mine, { chosen: text, saving: true });
  $("listen").focus();
  render();
  const saving = saveRecording(text, mine.audio, async (recording) => {
    await reload();
    mine.learned = { ...recording, isNew: state.profile.phrases.length > before };
  });
  await Promise.all([saving, sayIt && say(text)]).finally(() => {
    mine.saving = false;
    render();
  });
}

async function undo() {
  const mine = heard;
  if (mine.learned) await own("DELETE", `/recordings/${mine.learned.id}`);
  if (mine.learned?.isNew) await own("DELETE", withText("/phrases", mine.learned.text));
  mine.chosen = mine.learned = undefined;
  notify("");
  $("listen").focus();
  await reload();
}

function render() {
  const status = heard?.chosen ? "chosen" : heard?.result.status ?? "waiting";
  const [lead, standIn] = {
    waiting: ["What you say will show here.", ""],
    "no speech": ["Move closer to the microphone, and try again.", "Nothing heard"],
    rejected: ["Choose what you said, or try again.", "Not recognized"],
    recognized: ["You said", ""],
    chosen: ["You said", ""],
  }[status];
  $("result-lead").textContent = lead;
  showPhrase($("result"), shown() || standIn);
  $("result-card").classList.toggle("unsure", !shown());
  $("result-actions").hidden = !shown();
  $("choices").hidden = status === "waiting" || status === "no speech";
  microphone.rest(status === "waiting" ? "Press Listen, then say one of your phrases." : "");
  if ($("choices").hidden) return;

  if (status === "chosen") {
    $("choices-title").textContent = heard.saving ? "Learning…" : heard.learned ? "Learned from what you said." : "This was not learned.";
    fill($("alternatives"), heard.saving ? [] : [button("Undo", undo, { class: "other whole" })]);
    return;
  }
  const others = heard.result.alternatives.map(({ text }) => text).filter((text) => text !== shown()).slice(0, ALTERNATIVES);
  $("choices-title").textContent = !others.length ? "Was that right?" : shown() ? "Or was it one of these?" : "Was it one of these?";
  fill($("alternatives"), [
    ...others.map((text, at) => button(text, () => teach(text), { class: at === others.length - 1 && at % 2 === 0 ? "whole" : "" })),
    button("Another phrase…", openPicker, { class: shown() ? "other" : "other whole" }),
    ...(shown() ? [button("It was right: learn it", () => teach(shown()), { class: "other" })] : []),
  ]);
}

function openPicker() {
  $("pick").value = "";
  delete $("picks").dataset.shown;
  renderPicks();
  $("picker").showModal();
}

function renderPicks() {
  const typed = $("pick").value.trim(), limit = Number($("picks").dataset.shown ?? PICKS);
  const found = state.profile.phrases.map(({ text }) => text).filter((text) => text.toLowerCase().includes(typed.toLowerCase()));
  found.sort(new Intl.Collator().compare);
  const pick = (text) => () => {
    $("picker").close();
    return teach(text);
  };
  const buttons = found.slice(0, limit).map((text) => button(text, pick(text)));
  if (typed && !found.some((text) => text.toLowerCase() === typed.toLowerCase())) buttons.push(button(`Add “${typed}”`, pick(typed), { class: "other" }));
  if (found.length > limit) {
    buttons.push(button("Show more", () => {
      $("picks").dataset.shown = 2 * limit;
      renderPicks();
    }, { class: "other" }));
  }
  const rows = [];
  while (buttons.length) rows.push(make("div", { class: "choices", "data-group": "" }, ...buttons.splice(0, PICKS_IN_A_ROW)));
  fill($("picks"), rows);
}

$("pick").addEventListener("input", renderPicks);
onPress($("say"), () => say(shown()));
onPress($("copy"), async () => {
  await navigator.clipboard.writeText(shown()).catch(() => {
    throw new Error("The browser did not allow copying. Select the phrase and copy it by hand.");
  });
  notify(`Copied “${shown()}”.`);
});
onPress($("enlarge"), () => {
  const text = shown(), longest = Math.max(...text.split(" ").map((word) => word.length));
  $("large-text").textContent = text;
  $("large").style.setProperty("--size", `min(${130 / longest}vw, ${85 / Math.sqrt(text.length + 3)}vmin)`);
  $("large").showModal();
});
changes.addEventListener("opened", () => { heard = null; });

export default render;
