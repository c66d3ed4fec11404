// Shows the view that the address names, or the one that must come before it.

import { $, complain, notify } from "./dom.js";
import phrases from "./phrases.js";
import profile from "./profile.js";
import { restartScanning } from "./scanning.js";
import settings from "./settings.js";
import speak from "./speak.js";
import { call, changes, choices, pathOf, reload, setProfile, state } from "./state.js";
import teach from "./teach.js";

const VIEWS = { speak, teach, phrases, profile, settings };
const links = [...document.querySelectorAll("nav a")];
let shown = null;

function render() {
  const asked = location.hash.slice(1);
  const open = ["profile", "settings", ...(state.profile ? ["phrases"] : []), ...(state.profile?.phrases.length ? ["teach", "speak"] : [])];
  const name = open.includes(asked) ? asked : open.findLast((name) => name !== "settings");
  if (name !== asked) history.replaceState(null, "", `#${name}`);
  for (const link of links) {
    const view = link.hash.slice(1);
    link.setAttribute("aria-disabled", !open.includes(view));
    link.ariaCurrent = view === name ? "page" : null;
    $(`${view}-view`).hidden = view !== name;
    if (view === name) document.title = `${link.textContent} – msdasr`;
  }
  $("whose").textContent = state.profile?.name ?? "msdasr";
  VIEWS[name]();
  if (name === shown) return;
  document.querySelector("main").scrollTo(0, 0);
  if (shown) $(`${name}-view`).querySelector(".main, h1:not(.unseen):not(#teach-view *)").focus();
  shown = name;
  restartScanning();
}

try {
  const all = await call("GET", "profiles");
  const usual = all.find(({ id }) => id === choices.profile) ?? (all.length === 1 ? all[0] : null);
  if (usual) setProfile(await call("GET", pathOf(usual)));
} catch (error) {
  complain(error);
}
for (const type of ["profile", "review", "choices"]) changes.addEventListener(type, render);
for (const link of links) link.addEventListener("click", (event) => link.ariaDisabled === "true" && event.preventDefault());
addEventListener("hashchange", () => {
  if (!$("notice").classList.contains("trouble")) notify("");
  render();
});
document.addEventListener("visibilitychange", () => { // another tab may have changed the profile
  if (!document.hidden && state.profile) reload().catch((error) => error.status === 404 ? setProfile(null) : complain(error));
});
render();
