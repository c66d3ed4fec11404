// Sound out. A browser's online voices would send the text away, so only those on this machine are used.

import { choices, redraw } from "./choices.js";
import { complain } from "./notices.js";
import { call, Trouble } from "./server.js";

const OWN_VOICE = "eSpeak NG";
// Apple's. Their names change with the language, and their addresses do not.
const NOVELTY = /\b(Albert|Bad ?News|Bahh|Bells|Boing|Bubbles|Cellos|Deranged|Good ?News|Hysterical|Jester|Organ|Princess|Superstar|Trinoids|Whisper|Wobble|Zarvox)\b/;
const ROBOTIC = /eloquence|\b(Eddy|Flo|Fred|Grandma|Grandpa|Junior|Kathy|Ralph|Reed|Rocko|Sandy|Shelley)\b/;

const player = new Audio();
let turn = 0, unlocked = false;

// Best first. Safari marks every voice as the default, so that mark cannot lead.
function localVoices() {
  const known = (voice) => `${voice.name} ${voice.voiceURI}`;
  const merit = (voice) => 4 * !ROBOTIC.test(known(voice)) + 2 * Boolean(voice.default) + (voice.lang === navigator.language);
  const all = window.speechSynthesis?.getVoices() ?? [];
  return all.filter((voice) => voice.localService && voice.lang.startsWith("en") && !NOVELTY.test(known(voice))).sort((a, b) => merit(b) - merit(a));
}

export const voiceNames = () => [...new Set([...localVoices().map((voice) => voice.name), OWN_VOICE])];
export const voiceName = () => voiceNames().includes(choices.voice) ? choices.voice : voiceNames()[0];

export function hush() {
  window.speechSynthesis?.cancel();
  player.pause();
  return ++turn;
}

// A sound that arrives after another was asked for, or after the microphone went on, is not played.
export async function play(request) {
  const mine = hush(), audio = await request;
  if (mine !== turn) return;
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(audio);
  await player.play().catch((error) => {
    if (error.name !== "AbortError") throw new Trouble("The browser could not play the sound.");
  });
}

export async function say(text) {
  const name = voiceName(), voice = localVoices().find((voice) => voice.name === name);
  if (!voice) return play(call("POST", "speech", { text }));
  hush();
  const onerror = ({ error }) => ["canceled", "interrupted"].includes(error) || complain(new Trouble(`The voice “${name}” could not speak. Choose another in Settings.`));
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang, rate: 0.9, onerror }));
}

// iPadOS keeps silent after a wait for the network, unless each way of making sound was once started inside a press.
addEventListener("press", () => {
  if (unlocked || navigator.userActivation?.isActive === false) return;
  unlocked = true;
  window.speechSynthesis?.speak(new SpeechSynthesisUtterance(""));
  player.load();
});
window.speechSynthesis?.addEventListener("voiceschanged", redraw);
localVoices(); // browsers start loading the list at the first call
