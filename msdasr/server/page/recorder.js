// One press starts the microphone. A pause or a second press stops it, and it is off between phrases.

import { complain, enable, notify, onPress } from "./dom.js";
import { changes, choices, state } from "./state.js";
import { hush } from "./voice.js";

// A browser's clean-up takes weak and breathy speech for noise.
const RAW = { noiseSuppression: false, autoGainControl: false, echoCancellation: false, voiceIsolation: false, channelCount: 1 };
const SILENT_SECONDS = 3;
const METER_DB = 70;
const REFUSALS = {
  NotAllowedError: "The microphone is blocked. Allow it with the icon beside the page's address, then try again.",
  NotFoundError: "No microphone was found. Plug one in, then try again.",
  NotReadableError: "The microphone cannot be opened. Close other programs that use it, then try again.",
};

async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Error("Browsers give a microphone only to pages on HTTPS or on this computer.");
  return navigator.mediaDevices.getUserMedia({ audio: RAW }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? `The microphone cannot be used: ${error.message}`);
  });
}

// Resolves to the utterance as a WAV blob, or to null if there is none. The server finds where it ends.
async function capture(controls, show) {
  const context = new AudioContext();
  let stream, socket;
  try {
    stream = await openMicrophone();
    await context.audioWorklet.addModule("capture.js");
    const address = new URL("api/listen", location.href.replace(/^http/, "ws"));
    address.search = new URLSearchParams({ rate: context.sampleRate, ...(!choices.manual && { wait: state.profile.wait }) });
    socket = new WebSocket(address);
    return await new Promise((resolve, reject) => {
      let zeros = 0, started = false;
      if (controls.cancelled) resolve(null);
      controls.cancel = () => resolve(null);
      socket.onmessage = ({ data }) => data instanceof Blob ? resolve(new Blob([data], { type: "audio/wav" })) : show.hearing();
      socket.onclose = ({ wasClean }) => wasClean ? resolve(null) : reject(new Error("The server does not answer. Check that “msdasr serve” is still running."));
      socket.onopen = () => {
        const node = new AudioWorkletNode(context, "capture");
        context.createMediaStreamSource(stream).connect(node).connect(context.destination);
        stream.getTracks()[0].onended = () => reject(new Error("The microphone was unplugged. Plug it in, then try again."));
        controls.stop = () => socket.send("stop");
        node.port.onmessage = ({ data }) => {
          if (socket.readyState !== WebSocket.OPEN) return;
          if (!started) show.listening();
          started = true;
          socket.send(data);
          const power = data.reduce((sum, sample) => sum + sample * sample, 0) / data.length;
          show.level(Math.max(0, 1 + 10 * Math.log10(power) / METER_DB));
          zeros = power ? -Infinity : zeros + data.length;
          if (zeros > SILENT_SECONDS * context.sampleRate) {
            zeros = -Infinity;
            show.silent();
          }
        };
      };
    });
  } finally {
    stream?.getTracks().forEach((track) => track.stop());
    socket?.close();
    context.close();
  }
}

// Wires up a block with a button, a meter and a line of state. `use` gets each utterance; `working` names that wait.
export function recorder(block, { working, use }) {
  const [main, meter, line] = ["button", ".meter div", ".state"].map((part) => block.querySelector(part));
  const label = main.textContent;
  let controls = null, resting = "";

  const show = {
    level: (share) => { meter.style.width = `${100 * share}%`; },
    listening() {
      block.classList.add("listening");
      main.textContent = "Stop";
      line.textContent = "Listening. Take your time.";
    },
    hearing() {
      notify("");
      line.textContent = choices.manual ? "Hearing you. Press Stop when you have finished." : "Hearing you. It stops by itself after a pause.";
    },
    silent: () => complain(new Error("The microphone gives no sound at all. Check that it is not muted, and that the browser uses the right one.")),
  };

  async function run() {
    const others = [...block.parentElement.children].filter((other) => other !== block && other.querySelector("button, .list"));
    others.forEach((other) => other.toggleAttribute("inert", true));
    controls = {};
    hush();
    notify("");
    main.dataset.hold = "";
    main.scrollIntoView({ block: "nearest" });
    line.textContent = "Starting the microphone…";
    try {
      const audio = await capture(controls, show).finally(() => {
        block.classList.remove("listening");
        main.textContent = label;
        show.level(0);
      });
      enable(main, false);
      line.textContent = working;
      others.forEach((other) => other.removeAttribute("inert")); // a screen reader must hear the result arrive
      if (audio) await use(audio);
    } finally {
      others.forEach((other) => other.removeAttribute("inert"));
      controls = null;
      line.textContent = resting;
      enable(main, true);
      delete main.dataset.hold;
    }
  }

  function cancel() {
    if (!controls) return;
    controls.cancelled = true;
    controls.cancel?.();
  }

  onPress(main, () => void (controls ? controls.stop?.() : run().catch(complain)));
  addEventListener("hashchange", cancel);
  changes.addEventListener("opened", cancel);
  return {
    get busy() { return controls !== null; },
    rest(text) {
      resting = text;
      if (!controls) line.textContent = text;
    },
  };
}
