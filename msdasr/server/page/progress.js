// How well the voice is understood, on takes that were tried before they were learned, and how its tuning is going.

import { redraw } from "./choices.js";
import { $, count, onPress, write } from "./dom.js";
import { state } from "./state.js";

const POLL_SECONDS = 3;
const FEW = 20; // with fewer takes, one more or less moves the figure by 5 points

let polling = false;

function verdict({ tested, right, right_untaught: untaught }) {
  return `Of ${count(tested, "take")}, each tried without having been learned, it got ${right} right. With no teaching at all it got ${untaught}.`
    + (tested < FEW ? " So few takes give only a rough idea." : "");
}

export function renderProgress({ review, tuning }) {
  const tested = review?.progress?.tested > 0;
  $("progress-part").hidden = !tested && !tuning.detail;
  write($("verdict"), tested ? verdict(review.progress) : "");
  $("tuning").hidden = !tuning.detail;
  write($("tuning-detail"), tuning.detail);
  Object.assign($("tuning-progress"), { value: tuning.progress, hidden: tuning.state !== "running" });
  $("tune").hidden = tuning.state !== "waiting";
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

onPress($("tune"), async (profile) => {
  profile.tuning = await profile.call("POST", "/tuning");
  redraw();
});
