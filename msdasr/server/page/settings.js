// The pause that ends a phrase belongs to the profile. The other choices belong to this device.

import { $, count, enable, onPress } from "./dom.js";
import { choices, choose, own, setProfile, state } from "./state.js";
import { say, voiceName, voiceNames } from "./voice.js";

const WAITS = [0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15];
const DWELLS = [0.8, 1, 1.5, 2, 3, 4, 6, 10, 20];
const switches = document.querySelectorAll("[data-choice]");

// A number is set by two buttons, since a slider needs a steady hand.
function stepper(name, steps, read, write) {
  const next = { less: () => steps.findLast((step) => step < read()), more: () => steps.find((step) => step > read()) };
  for (const [way, value] of Object.entries(next)) onPress($(`${name}-${way}`), () => write(value()));
  return () => {
    $(name).textContent = count(read(), "second");
    for (const [way, value] of Object.entries(next)) enable($(`${name}-${way}`), value() !== undefined);
  };
}

const showWait = stepper("wait", WAITS, () => state.profile.wait, async (wait) => setProfile(await own("PATCH", "", { wait })));
const showDwell = stepper("dwell", DWELLS, () => choices.dwell, (dwell) => choose({ dwell }));

function render() {
  for (const element of switches) {
    element.setAttribute("aria-checked", choices[element.dataset.choice]);
    element.textContent = choices[element.dataset.choice] ? "On" : "Off";
  }
  $("wait-row").hidden = !state.profile;
  if (state.profile) showWait();
  showDwell();
  $("voice").textContent = voiceName();
}

for (const element of switches) onPress(element, () => choose({ [element.dataset.choice]: !choices[element.dataset.choice] }));
onPress($("next-voice"), () => {
  const names = voiceNames();
  choose({ voice: names[(names.indexOf(voiceName()) + 1) % names.length] });
  return say("This is how I sound.");
});

export default render;
