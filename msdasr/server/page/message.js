// Say anything: sentences build up a message. The latest can be mended, and teaches the voice once it is confirmed.

import { choices, redraw } from "./choices.js";
import { choice, edit, field, openDialog } from "./dialogs.js";
import { $, button, fill, fillList, group, inGroups, make, onPress, suggest, toTop, write } from "./dom.js";
import { undoable } from "./notices.js";
import { outputs } from "./output.js";
import { recorder } from "./recorder.js";
import { inPlace, mended, mendTo, suggestions, textOf, wordsOf } from "./sentences.js";
import { Trouble } from "./server.js";
import { perProfile } from "./state.js";
import { saveTake } from "./takes.js";
import { say } from "./voice.js";

const SUGGESTIONS = 3;
const WORDS_IN_A_GROUP = 5;

// `open` is the sentence being mended. The message's text outlasts a reload of the tab; its audio does not.
const storeOf = (profile) => `message ${profile.id}`;
const memory = perProfile((profile) => ({
  sentences: JSON.parse(sessionStorage[storeOf(profile)] ?? "[]").map((text) => ({ words: wordsOf(text), alternatives: [] })),
  open: null,
  retry: null,
}));
const learned = new WeakSet();
const wholeText = (profile) => memory(profile).sentences.map(textOf).join(" ");

// Returns the way back.
function set(profile, sentences, open) {
  const before = { ...memory(profile) };
  Object.assign(memory(profile), { sentences, open });
  sessionStorage[storeOf(profile)] = JSON.stringify(sentences.map(textOf));
  redraw();
  return () => set(profile, before.sentences, before.open);
}

const change = (profile, text, sentences, open) => undoable(profile, text, set(profile, sentences, open));

function replace(profile, old, sentence) {
  const { sentences } = memory(profile);
  if (!sentence?.words.length) return change(profile, `Removed “${textOf(old)}”`, sentences.filter((other) => other !== old), null);
  if (!sentences.includes(old)) return append(profile, sentence);
  change(profile, `Changed “${textOf(old)}”`, sentences.with(sentences.indexOf(old), sentence), sentence);
}

export function append(profile, sentence) {
  change(profile, `Added “${textOf(sentence)}”`, [...memory(profile).sentences, sentence], sentence);
}

export async function dictate(profile, audio, signal) {
  const { words, alternatives } = await profile.call("POST", `/dictate?alternatives=${SUGGESTIONS}`, audio, { signal, slow: true });
  return { words, alternatives, audio };
}

// Takes an utterance to `use` as a sentence. If the server fails, the audio is kept for another try.
function dictateFor(profile, use) {
  return async function attempt(audio, signal) {
    const mine = memory(profile);
    mine.retry = null;
    const sentence = await dictate(profile, audio, signal).catch((error) => {
      mine.retry = () => attempt(audio).finally(redraw);
      throw error;
    });
    if (!sentence.words.length) throw new Trouble("No words were heard. Move closer to the microphone, and try again.");
    use(sentence);
  };
}

const microphone = recorder($("message-recorder"), "Working out what you said…", (profile) => dictateFor(profile, (sentence) => append(profile, sentence)));

// Words that have a capital inside one of the user's phrases, or a pronunciation of their own.
function namesOf({ phrases, pronunciations }) {
  return [...Object.keys(pronunciations), ...phrases.flatMap(({ text }) => text.replace(/^\S+/, "").match(/\p{Lu}[\p{L}'’]*/gu) ?? [])];
}

// A sentence that is mended in part keeps its first recording, which holds all of it.
function sayAgain(profile, sentence, from = 0, to = sentence.words.length) {
  const whole = to - from === sentence.words.length;
  microphone.start(profile, dictateFor(profile, (again) => {
    replace(profile, sentence, whole ? again : mended(sentence, inPlace(sentence, from, to, again.words, namesOf(profile))));
  }));
}

function mendWord(profile, sentence, at) {
  const { text, alternatives } = sentence.words[at], isLast = at === sentence.words.length - 1, other = { class: "other" };
  const put = (text, from = at) => replace(profile, sentence, mended(sentence, { from, to: at + 1, words: wordsOf(text) }));
  openDialog(`Instead of “${text}”`, [make("div", { class: "choices" },
    ...alternatives.map((text) => choice(text, () => put(text))),
    choice("Say this word again", () => sayAgain(profile, sentence, at, at + 1), other),
    !isLast && choice("Say it again from here", () => sayAgain(profile, sentence, at), other),
    choice("Type it", () => edit(`Instead of “${text}”`, [field("One word or more", { value: text })], put), other),
    choice("Leave it out", () => put(""), other),
    at > 0 && choice("Start the sentence here", () => put(text.replace(/^./u, (letter) => letter.toUpperCase()), 0), other),
    choice("Cancel", null, other))]);
}

function confirm(profile, sentence) {
  const mine = memory(profile), text = textOf(sentence);
  mine.open = null;
  if (choices.aloud) say(text);
  redraw();
  suggest($("dictate"));
  toTop();
  return sentence.audio && saveTake(profile, sentence.audio, { text, listed: false }, `Learned “${text}”`, {
    saved() {
      learned.add(sentence);
      if (mine.open === sentence) mine.open = null;
    },
    undone() {
      learned.delete(sentence);
      if (mine.sentences.includes(sentence)) mine.open = sentence;
    },
  });
}

// A mend, with a word on each side to show where it goes.
function preview({ words: old }, { from, to, words }) {
  const before = `${from > 1 ? "… " : ""}${old[from - 1]?.text ?? ""} `, after = ` ${old[to]?.text ?? ""}${to + 1 < old.length ? " …" : ""}`;
  const middle = words.length ? make("u", {}, textOf({ words })) : make("del", {}, textOf({ words: old.slice(from, to) }));
  return make("span", {}, before, !words.length && make("span", { class: "unseen" }, "without "), middle, after);
}

function renderOpen(profile, sentence) {
  const words = sentence.words.map(({ text, doubtful }, at) => {
    return button(text, () => mendWord(profile, sentence, at), doubtful ? { class: "doubtful", "aria-label": `${text} (doubtful)` } : {});
  });
  fill($("words"), inGroups(words, WORDS_IN_A_GROUP).map((some) => group("", ...some)));
  const retype = (text) => replace(profile, sentence, mended(sentence, mendTo(sentence, text))), other = { class: "other" };
  fill($("mends"), [
    button(sentence.audio ? "That is what I said: learn it" : "That is right", () => confirm(profile, sentence), { class: "primary" }),
    ...suggestions(sentence).slice(0, SUGGESTIONS).map((mend) => button(preview(sentence, mend), () => replace(profile, sentence, mended(sentence, mend)))),
    button("Say it again", () => sayAgain(profile, sentence), other),
    button("Type it", () => edit("Mend this sentence", [field("What you said", { value: textOf(sentence), lines: 3 })], retype), other),
  ]);
}

function render(profile) {
  const { sentences, open, retry } = memory(profile), ready = profile.can_dictate;
  const doubts = open?.words.some(({ doubtful }) => doubtful);
  $("needs").hidden = ready;
  write($("needs-text"), profile.dictation_needs ?? "");
  $("message-recorder").hidden = !ready;
  $("message-card").hidden = !ready && !sentences.length;
  microphone.rest(open ? `Press a word to mend it.${doubts ? " Dashed ones are doubtful." : ""}` : `Press Listen, then say ${sentences.length ? "the next" : "one"} sentence.`);
  $("dictate-again").hidden = !retry;

  $("message").parentElement.hidden = Boolean(open);
  write($("sentence"), open ? textOf(open) : "");
  write($("message-lead"), sentences.length ? "" : "Your message will show here.");
  write($("message"), wholeText(profile));
  $("words").hidden = $("mends-part").hidden = !open;
  $("message-actions").hidden = $("sentences-part").hidden = !sentences.length;
  if (open) renderOpen(profile, open);
  fillList($("sentences"), sentences, (sentence) => ({
    text: textOf(sentence), notes: [learned.has(sentence) && "Learned"],
    actions: {
      Mend() {
        set(profile, memory(profile).sentences, sentence);
        suggest($("dictate"));
        toTop();
      },
      Remove: () => replace(profile, sentence, null),
    },
  }), profile.id);
}

$("message-actions").append(...outputs(wholeText));
onPress($("dictate-again"), (profile) => memory(profile).retry());
onPress($("clear"), (profile) => {
  change(profile, "Cleared the message.", [], null);
  suggest($("dictate"));
  toTop();
});

export default render;
