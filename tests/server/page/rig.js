// Runs before the page. It gives a test the time of each press, the microphone's samples, and what is in flight.

window.rig = { pending: 0, port: null };

rig.setTime = (now) => void Object.defineProperty(Event.prototype, "timeStamp", { get: () => now, configurable: true });

for (const [owner, name] of [[window, "fetch"], [Response.prototype, "json"], [Response.prototype, "blob"]]) {
  const real = owner[name];
  owner[name] = function (...given) {
    rig.pending++;
    return real.apply(this, given).finally(() => rig.pending--);
  };
}

const { requestAnimationFrame: frame, setTimeout: later } = window; // the real ones, if a test stops the clock

rig.settled = async (held) => {
  await new Promise((resolve) => frame(() => later(resolve)));
  return rig.pending <= held && !document.querySelector("dialog:not([open])");
};

// A test can take the scan's timer, and run it by hand until the highlight is on a target or on a group that holds it.
window.setTimeout = (action, ...rest) => {
  if (!window.highlightIsHeld || action.name !== "advance") return later(action, ...rest);
  rig.advance = action;
};

rig.scanTo = (target) => {
  for (let step = 0; step < 100; step++, rig.advance()) if (target.closest(".scanned")) return target.matches(".scanned");
  throw new Error(`The highlight never reached ${target.outerHTML}`);
};

function brokenWords(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, box = node.parentElement.closest("button, a, .words");
    if (node.parentElement.closest("h1, .unseen")?.clientWidth === 1) continue;
    for (const { 0: word, index } of node.data.matchAll(/[\p{L}\d]+/gu)) {
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const { left, right, width } = range.getBoundingClientRect(), edges = box?.getBoundingClientRect();
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(`broken: ${word}`);
      else if (width && edges && (left < edges.left - 1 || right > edges.right + 1)) broken.push(`cut off: ${word}`);
    }
  }
  return broken;
}

function isInView(element) {
  const { left, right, top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && [top + 3, bottom - 3].every((y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
}

rig.faults = (wanted) => {
  const root = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const isSmall = ({ offsetWidth: width, offsetHeight: height }) => width && (height < 56 || width < (root.id === "keyboard" ? 44 : 56));
  return [
    ...brokenWords(root),
    ...[...root.querySelectorAll("button, a, input, textarea")].filter(isSmall).map((control) => `small: ${control.outerHTML}`),
    ...[...document.querySelectorAll("html, main, dialog")].filter((part) => part.scrollWidth > part.clientWidth).map((part) => `too wide: ${part.tagName}`),
    ...wanted.filter((selector) => !isInView(document.querySelector(selector))).map((selector) => `not in view: ${selector}`),
  ];
};

const devices = navigator.mediaDevices ?? {}, openMicrophone = devices.getUserMedia;
devices.getUserMedia = async function (wishes) {
  const stream = await openMicrophone.call(this, wishes);
  [rig.track] = stream.getTracks();
  rig.granted = rig.track.getSettings();
  return stream;
};

// Unless a test wants the browser's own capture, which runs in real time, samples are handed straight to the page.
if (navigator.mediaDevices && !localStorage.realMicrophone) {
  window.AudioContext = class extends AudioContext {
    constructor() { super({ sampleRate: 16000 }); }
  };
  window.AudioWorkletNode = class extends AudioWorkletNode {
    port = rig.port = {};
    constructor(...given) {
      super(...given);
      queueMicrotask(() => this.port.onmessage({ data: Float32Array.from({ length: 160 }, (_, at) => 1e-3 * Math.sin(at * at)) }));
    }
  };
}

rig.hear = (base64) => {
  const samples = new Float32Array(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);
  for (let at = 0; at < samples.length; at += 2048) rig.port.onmessage({ data: samples.slice(at, at + 2048) });
};
