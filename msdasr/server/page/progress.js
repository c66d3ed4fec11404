// How well the voice is understood, on takes that were tried before they were learned, and how its tuning is going.

import { redraw } from "./choices.js";
import { $, count, fill, make, onPress, write } from "./dom.js";
import { state } from "./state.js";

const POLL_SECONDS = 3;

let polling = false;

function verdicts({ tested, right, right_untaught: rightUntaught, words, word_errors: errors, word_errors_untaught: errorsUntaught }) {
  const lines = [
    tested && `Phrases: ${right} of ${tested} right. With no teaching: ${rightUntaught}.`,
    words && `Sentences: ${count(errors, "mistake")} in ${count(words, "word")}. With no teaching: ${errorsUntaught}.`,
  ];
  return lines.filter(Boolean).map((line) => make("p", {}, line));
}

export function renderProgress({ review, tuning }) {
  const lines = review ? verdicts(review.progress) : [];
  if (review?.advice) lines.push(make("p", {}, review.advice));
  $("progress-part").hidden = !lines.length && tuning.state === "off";
  $("verdict").hidden = !lines.length;
  fill($("verdicts"), lines);
  $("tuning").hidden = !tuning.detail;
  write($("tuning-detail"), tuning.detail);
  Object.assign($("tuning-progress"), { value: tuning.progress, hidden: tuning.state !== "running" });
  $("tune-now").hidden = tuning.state !== "waiting";
}

async function poll(profile) {
  const before = profile.tuning.state;
  if (profile.learning) return profile.reload();
  if (before !== "waiting" && before !== "running") return;
  profile.tuning = await profile.call("GET", "/tuning");
  if (before === "running" && profile.tuning.state !== before) await profile.reload();
  redraw();
}

setInterval(async () => {
  if (polling || document.hidden || $("teach-view").hidden) return;
  polling = true;
  await poll(state.profile).catch(() => {}); // the user's next action will tell of a server that has gone
  polling = false;
}, 1000 * POLL_SECONDS);

onPress($("tune-now"), async (profile) => {
  profile.tuning = await profile.call("POST", "/tuning");
  redraw();
});
