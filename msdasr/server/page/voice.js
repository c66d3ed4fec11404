// Sound out. A browser's online voices would send the text away, so only those on this machine are used.

import { call, choices } from "./state.js";

export const OWN_VOICE = "eSpeak NG";

const player = new Audio();
const localVoices = () => (window.speechSynthesis?.getVoices() ?? []).filter((voice) => voice.localService && voice.lang.startsWith("en"));
localVoices(); // browsers start loading the list at the first call

export const voiceNames = () => [...new Set([...localVoices().sort((a, b) => b.default - a.default).map((voice) => voice.name), OWN_VOICE])];
export const voiceName = () => voiceNames().includes(choices.voice) ? choices.voice : voiceNames()[0];

export function hush() {
  window.speechSynthesis?.cancel();
  player.pause();
}

export async function play(audio) {
  hush();
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(audio);
  await player.play().catch((error) => {
    if (error.name !== "AbortError") throw new Error("The browser could not play the sound.");
  });
}

export async function say(text) {
  const name = voiceName();
  const voice = localVoices().find((voice) => voice.name === name);
  if (!voice) return play(await call("POST", "speech", { text }));
  hush();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang, rate: 0.9 }));
}
