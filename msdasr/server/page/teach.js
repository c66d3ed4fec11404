// Record prompts. Each take is saved as it ends, so one can stop at any time.

import { $, complain, count, enable, fillList, notify, onPress, showPhrase } from "./dom.js";
import { recorder } from "./recorder.js";
import { changes, own, refreshReview, reload, saveRecording, state } from "./state.js";
import { play, say } from "./voice.js";

const FIRST = 10;

let prompt = null; // { text, replaces: the recording that a redo will take the place of }
let asking = false;
const skipped = new Set();
const last = () => state.profile.recordings.at(-1);

const microphone = recorder($("teach-recorder"), {
  working: "Saving…",
  async use(audio) {
    const { text, replaces } = prompt;
    await saveRecording(text, audio, async (recording) => {
      if (replaces && replaces !== recording.id) await own("DELETE", `/recordings/${replaces}`);
      microphone.rest(`Saved: ${recording.text}`);
      await nextPrompt();
      if (!replaces && state.profile.recordings.length === FIRST - 1) {
        notify("That is ten, enough to start. More recordings help further.", { "Start speaking": () => { location.hash = "speak"; } });
      }
    });
  },
});

async function nextPrompt() {
  asking = true;
  const texts = await own("GET", `/prompts?count=${Math.min(100, skipped.size + 1)}`).finally(() => { asking = false; });
  if (texts.every((text) => skipped.has(text))) skipped.clear();
  prompt = texts.length ? { text: texts.find((text) => !skipped.has(text)) } : null;
}

export function ask(text, replaces) {
  if (microphone.busy) return;
  prompt = { text, replaces };
  microphone.rest("");
  location.hash = "teach";
  render();
  $("record").focus();
  $("teach-view").scrollIntoView();
}

const playRecording = async ({ id }) => play(await own("GET", `/recordings/${id}`));

async function remove(recording) {
  const audio = await own("GET", `/recordings/${recording.id}`);
  await own("DELETE", `/recordings/${recording.id}`);
  if (prompt?.replaces === recording.id) prompt.replaces = undefined;
  await reload();
  notify(`Deleted a recording of “${recording.text}”.`, { Undo: () => saveRecording(recording.text, audio, () => {}) });
}

export const whyRetake = ({ heard_as: other }) => other ? `Can be mistaken for “${other}”` : "The last take may be of something else";

function render() {
  const { recordings } = state.profile;
  if (!prompt && !asking) nextPrompt().then(() => prompt && render(), complain);
  $("taught").textContent = recordings.length <= FIRST ? `${recordings.length} of ${FIRST} recorded` : `${recordings.length} recorded`;
  Object.assign($("teach-progress"), { max: FIRST, value: recordings.length });
  $("prompt-lead").textContent = prompt?.replaces ? "To replace your take, press Record and say" : "Press Record, then say in your usual way";
  showPhrase($("prompt"), prompt?.text ?? "");
  if (!microphone.busy) enable($("record"), prompt !== null);
  enable($("play-last"), recordings.length > 0);
  enable($("redo"), recordings.length > 0);

  const retakes = recordings.length < FIRST ? [] : state.review?.retakes ?? [];
  $("retakes-part").hidden = !retakes.length;
  fillList($("retakes"), retakes, (retake) => ({ text: retake.text, note: whyRetake(retake), flag: true, actions: { Record: () => ask(retake.text) } }));
  $("recordings-part").hidden = !recordings.length;
  fillList($("recordings"), [...recordings].reverse(), (recording) => ({
    text: recording.text,
    note: recording.suspect ? `Listen to this one: ${recording.suspect}` : count(Math.round(10 * recording.seconds) / 10, "second"),
    flag: recording.suspect,
    actions: { Play: () => playRecording(recording), Redo: () => ask(recording.text, recording.id), Delete: () => remove(recording) },
  }));
  if (recordings.length >= FIRST) refreshReview();
}

onPress($("play-last"), () => playRecording(last()));
onPress($("redo"), () => ask(last().text, last().id));
onPress($("hear-prompt"), () => say(prompt.text));
onPress($("skip"), async () => {
  skipped.add(prompt.text);
  await nextPrompt();
  render();
});
addEventListener("hashchange", () => { if (location.hash !== "#teach") prompt = null; });
changes.addEventListener("opened", () => {
  prompt = null;
  skipped.clear();
  microphone.rest("");
});

export default render;
