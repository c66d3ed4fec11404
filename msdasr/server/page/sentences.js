// Dictated sentences as values: { words: [{ text, doubtful, alternatives }], alternatives, audio }.
// A mend is { from, to, words }: those words in place of that stretch.

const END_MARKS = /[.,;:?!…]*$/;

export const textOf = ({ words }) => words.map(({ text }) => text).join(" ");
export const sounds = (text) => text.toLowerCase().replace(/[.,;:?!…-]+(?=\s|$)/g, "");
export const wordsOf = (text) => text.split(/\s+/).filter(Boolean).map((word) => ({ text: word, doubtful: false, alternatives: [] }));

export function mended(sentence, { from, to, words }) {
  return { ...sentence, words: sentence.words.toSpliced(from, to - from, ...words), alternatives: [] };
}

// The least mend that gives `text`. The words around it keep their marks.
export function mendTo({ words: old }, text) {
  const words = wordsOf(text), most = Math.min(old.length, words.length);
  let from = 0, kept = 0;
  while (from < most && old[from].text === words[from].text) from++;
  while (from + kept < most && old.at(-1 - kept).text === words.at(-1 - kept).text) kept++;
  return { from, to: old.length - kept, words: words.slice(from, words.length - kept) };
}

// The likeliest mends: the next choice for each doubtful word, then the other sentences. None is of marks alone.
export function suggestions(sentence) {
  const doubts = sentence.words.flatMap(({ doubtful, alternatives: [next] }, at) => doubtful && next ? [{ from: at, to: at + 1, words: wordsOf(next) }] : []);
  const all = [...doubts, ...sentence.alternatives.map((text) => mendTo(sentence, text))];
  const texts = all.map((mend) => sounds(textOf(mended(sentence, mend))));
  return all.filter((_, at) => texts.indexOf(texts[at]) === at && texts[at] !== sounds(textOf(sentence)));
}

// A part that is said again comes back as a sentence of its own. It takes the capital and the end mark of the stretch
// that it replaces, except that "I" and the user's `names` keep their capitals.
export function inPlace({ words: old }, from, to, words, names) {
  const texts = words.map(({ text }) => text), last = texts.length - 1;
  const bare = texts[0].replace(END_MARKS, ""), isName = /^I\b|.\p{Lu}/u.test(bare) || names.includes(bare);
  if (/^\p{Ll}/u.test(old[from].text) || (from && /^I\b/.test(old[from].text))) texts[0] = isName ? texts[0] : texts[0].toLowerCase();
  texts[last] = texts[last].replace(END_MARKS, old[to - 1].text.match(END_MARKS)[0]);
  return { from, to, words: words.map((word, at) => ({ ...word, text: texts[at] })) };
}
