// The server, the open profile, and the choices that this browser remembers.

import { notify } from "./dom.js";

export const state = { profile: null, review: null };
export const changes = new EventTarget();
export const choices = { scan: false, dwell: 2, manual: false, aloud: false, ...JSON.parse(localStorage.msdasr ?? "{}") };

export function choose(values) {
  localStorage.msdasr = JSON.stringify(Object.assign(choices, values));
  changes.dispatchEvent(new Event("choices"));
}

export async function call(method, path, body) {
  const json = body && !(body instanceof Blob);
  const options = { method, body: json ? JSON.stringify(body) : body, headers: json ? { "Content-Type": "application/json" } : {} };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Check that “msdasr serve” is still running.");
  });
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok) return response.status === 204 ? null : isJson ? response.json() : response.blob();
  const fallback = response.status === 413 ? "That is too large. The limit is 32 MB, or 1 GB for an import." : "The server failed. Its window says why.";
  throw Object.assign(new Error(isJson ? (await response.json()).detail : fallback), { status: response.status });
}

export const pathOf = (profile, rest = "") => `profiles/${encodeURIComponent(profile.id)}${rest}`;
export const own = (method, rest, body) => call(method, pathOf(state.profile, rest), body);
export const withText = (rest, text) => `${rest}?${new URLSearchParams({ text })}`;

// For work that can take more than a moment.
export async function slowly(what, work) {
  notify(what);
  document.body.classList.add("busy");
  try {
    return await work;
  } finally {
    document.body.classList.remove("busy");
  }
}

export function setProfile(profile) {
  const other = profile?.id !== state.profile?.id;
  state.profile = profile;
  if (other) {
    state.review = null;
    choose({ profile: profile?.id });
    changes.dispatchEvent(new Event("opened"));
  }
  changes.dispatchEvent(new Event("profile"));
}

export async function reload() {
  const { id } = state.profile;
  const profile = await own("GET", "");
  if (state.profile?.id === id) setProfile(profile);
}

// The review takes the server some work, so it arrives after the rest, and only one is asked for at a time.
let reviewing = false, reviewed = "";

export async function refreshReview() {
  const now = () => JSON.stringify(state.profile);
  if (reviewing || !state.profile || (state.review && reviewed === now())) return;
  const asked = now();
  reviewing = true;
  const review = await own("GET", "/review").catch(() => null);
  reviewing = false;
  if (asked !== now()) return refreshReview();
  if (!review) return;
  [state.review, reviewed] = [review, asked];
  changes.dispatchEvent(new Event("review"));
}

// If the server cannot store a recording, the page keeps it and offers to try again.
export async function saveRecording(text, audio, then) {
  const profile = state.profile;
  let recording;
  try {
    recording = await call("POST", pathOf(profile, withText("/recordings", text)), audio);
  } catch (error) {
    if (error.status !== 422) error.retry = () => saveRecording(text, audio, then);
    throw error;
  }
  notify("");
  if (state.profile?.id !== profile.id) return;
  await then(recording);
  await reload();
}
