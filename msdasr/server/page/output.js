// Being understood: a text said aloud, copied, or shown full screen.

import { enlarge } from "./dialogs.js";
import { button } from "./dom.js";
import { notify } from "./notices.js";
import { Trouble } from "./server.js";
import { say } from "./voice.js";

async function copy(text) {
  await navigator.clipboard.writeText(text).catch(() => {
    throw new Trouble("The browser did not allow copying. Select the text and copy it by hand.");
  });
  notify("Copied.");
}

export function outputs(textOf) {
  return Object.entries({ "Say aloud": say, Copy: copy, "Full screen": enlarge }).map(([label, use]) => button(label, (profile) => use(textOf(profile))));
}
