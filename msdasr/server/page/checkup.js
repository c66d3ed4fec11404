// The speech check: the same few recordings each time, and what they show. None of them teaches the recognizer.

import { choices, redraw } from "./choices.js";
import { $, count, download, enable, fill, fillList, make, onPress, stillWaiting, suggest, toTop, write } from "./dom.js";
import { changed, complain, notify, tell, undoable } from "./notices.js";
import { recorder } from "./recorder.js";
import { perProfile, state } from "./state.js";
import { saveTake } from "./takes.js";
import { play } from "./voice.js";

const SLOW = { slow: true };

// `at` is the step on show. Only the user moves it, except that a visit starts at the first one not yet done today.
const memory = perProfile(() => ({ steps: [], checks: [], today: "", asked: -1, at: null, saved: "", shown: null }));
const doneToday = (mine, { text }) => mine.checks.some((check) => check.day === mine.today && check.text === text);
const isSentence = (step) => step?.task === "sentences";

function nextStep(mine, from) {
  const found = mine.steps.findIndex((step, at) => at >= from && !doneToday(mine, step));
  return found < 0 ? mine.steps.length : found;
}

async function refresh(profile) {
  const mine = memory(profile), asked = mine.asked = profile.revision, checkup = await profile.call("GET", "/checks", undefined, SLOW);
  if (mine.asked !== asked) return;
  Object.assign(mine, checkup);
  mine.at ??= nextStep(mine, 0);
  redraw();
}

const microphone = recorder($("check-recorder"), "Saving…", (profile) => {
  const mine = memory(profile), { at } = mine, { text } = mine.steps[at];
  mine.saved = "";
  return (audio, signal) => saveTake(profile, audio, { step: at, text }, "", {
    path: "/checks",
    saved(check) {
      mine.checks.push(check);
      Object.assign(mine, { saved: `Saved: ${text}`, shown: null });
      undoable(profile, `Saved a check of “${text}”.`, () => discard(profile, check).then(() => { mine.at = at; }));
      if (check.advice) return tell(profile, check.advice);
      if (mine.at === at) mine.at = nextStep(mine, at + 1);
      if (mine.at === mine.steps.length && location.hash === "#checkup") suggest($("check-results"));
    },
    undone() {},
  }, signal);
}, { pause: (profile) => choices.manual || !isSentence(memory(profile).steps[memory(profile).at]) ? null : profile.wait });

function discard(profile, { id }) {
  Object.assign(memory(profile), { saved: "", shown: null });
  return profile.send("POST", "/recordings/discard", { ids: [id] });
}

async function show(profile, of) {
  const waiting = stillWaiting();
  notify("Measuring. This can take a minute…");
  memory(profile).shown = { of, ...await profile.call("GET", `/findings?of=${of}`, undefined, SLOW) };
  redraw();
  if (!waiting() || profile !== state.profile) return tell(profile, "Your results are ready, in Check-up.");
  notify("");
  $("findings-title").focus();
  $("findings-part").scrollIntoView();
}

function renderFindings(profile, { of, findings, cautions }) {
  $("check-open").href = `api/profiles/${encodeURIComponent(profile.id)}/report?of=${of}`;
  fill($("findings"), [
    ...findings.map(({ headline, value, trend, reference, meaning }) => make("li", {}, make("div", {},
      make("b", {}, headline), ...[`${value}. ${trend}`, reference, meaning].map((line) => make("small", {}, line))))),
    ...cautions.map((caution) => make("li", {}, make("div", {}, make("small", { class: "flag" }, caution)))),
  ]);
}

function render(profile) {
  const mine = memory(profile), { steps, checks, at, shown } = mine, step = steps[at];
  if (mine.asked !== profile.revision) refresh(profile).catch(complain);
  write($("check-count"), steps.length ? `${steps.filter((one) => doneToday(mine, one)).length} of ${steps.length} done today` : "");
  write($("check-lead"), step ? `${step.instruction}${isSentence(step) ? "" : ", then press Stop"}` : steps.length ? "Check again in a week, with the same microphone and room" : "");
  write($("check-prompt"), step?.text ?? (steps.length ? "That is all" : ""));
  microphone.rest(mine.saved, Boolean(step));
  enable($("check-back"), at > 0 && !microphone.busy);
  enable($("check-skip"), Boolean(step) && !microphone.busy);
  enable($("check-results"), checks.length > 0);
  enable($("check-takes"), profile.recordings.some(({ date }) => date));
  $("findings-part").hidden = !shown;
  if (shown) renderFindings(profile, shown);
  $("checks-part").hidden = !checks.length;
  fillList($("checks"), checks.toReversed(), (check) => ({
    id: check.id, text: check.text, notes: [`${check.day} · ${count(Math.round(10 * check.seconds) / 10, "second")}`],
    actions: {
      Play: () => play(profile.call("GET", `/recordings/${check.id}`)),
      Delete: async () => changed(profile, (await discard(profile, check)).change, `Deleted a check of “${check.text}”.`),
    },
  }), profile.id);
}

function move(profile, by) {
  Object.assign(memory(profile), { at: memory(profile).at + by, saved: "" });
  redraw();
  toTop();
}

onPress($("check-back"), (profile) => move(profile, -1));
onPress($("check-skip"), (profile) => move(profile, 1));
onPress($("check-results"), (profile) => show(profile, "checks"));
onPress($("check-takes"), (profile) => show(profile, "recordings"));
onPress($("check-save"), async (profile) => {
  const { shown, today } = memory(profile);
  download(await profile.call("GET", `/report?of=${shown.of}`, undefined, SLOW), `${profile.name} ${today}.html`);
  notify("The report is in your downloads. Open it to print it.");
});
addEventListener("hashchange", () => location.hash !== "#checkup" && state.profile && Object.assign(memory(state.profile), { asked: -1, at: null, saved: "" }));

export default render;
