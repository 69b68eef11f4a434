// What every page has: forms that keep their input, shortcuts, and following the daemon.
import "./keys.js";
import { announce } from "./cues.js";

const POLL_MS = 700;
const NO_ANSWER = "organoid-watch is not answering, so nothing was saved. Your input is still here; try again when it is back.";
const one = (selector) => document.querySelector(selector);
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
let token = null, isTouched = false, isSending = false;

const author = one("#author");
author.value = localStorage.getItem("author") ?? "";
author.addEventListener("input", () => localStorage.setItem("author", author.value));
document.addEventListener("input", ({ target }) => (isTouched ||= Boolean(target.form?.closest("main"))));
document.addEventListener("change", ({ target }) => target.matches("[data-submits]") && target.form.submit());
document.addEventListener("click", (event) => {
  if (event.target.matches("[data-closes]")) event.target.closest(".toast").remove();
  // The second click of two may land on the same button of the next item.
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
}, true);
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "post") return;
  formData.set("author", author.value);
  if (token) formData.set("token", token);
}, true);

export function complain(message) {
  const toast = one("#complaint").content.cloneNode(true);
  toast.querySelector("span").textContent = message;
  one("#toasts").replaceChildren(toast);
}

async function askVersion(query = "") {
  const answer = await fetch(`/version${query}`);
  if (!answer.ok) throw new Error(answer.statusText);
  token = answer.headers.get("X-Token");
  return answer.text();
}

// A form goes in the background, so that what was typed or drawn stays until it is saved.
export async function send(form, submitter, extra = {}) {
  if (isSending) return;
  isSending = true;
  const label = submitter?.innerHTML;
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
  try {
    await askVersion();
    const body = new FormData(form, submitter);
    for (const [name, value] of Object.entries(extra)) body.set(name, value);
    const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const answer = await fetch(address, { method: "POST", body, headers: { Accept: "application/json" } });
    await take(await answer.json(), form);
  } catch {
    complain(NO_ANSWER);
  }
  if (submitter?.dataset.busy) submitter.innerHTML = label;
  isSending = false;
}

// For what changes nothing. Gives the answer's file, or complains and gives nothing.
export async function ask(address, fields) {
  try {
    await askVersion();
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, token })) body.set(name, value);
    const answer = await fetch(address, { method: "POST", body, headers: { Accept: "application/json" } });
    if (answer.headers.get("Content-Type") === "application/json") return complain((await answer.json()).error);
    one("#toasts .error")?.remove();
    return await answer.blob();
  } catch {
    complain(NO_ANSWER);
  }
}

async function take({ error, seen, into, html, next, is_silent }, form) {
  if (error) {
    if (seen != null) form.elements.seen.value = seen;
    return complain(error);
  }
  one("#toasts .error")?.remove();
  if (html !== undefined) {
    isTouched = true;
    if (into === "main") one("main").replaceWith(parsed(html).querySelector("main"));
    else (into ? one(into) : form.querySelector(".asked")).innerHTML = html;
    return document.dispatchEvent(new Event("filled"));
  }
  document.dispatchEvent(new Event("saved"));
  const isHere = new URL(next, location).href.replace(/\?$/, "") === location.href.replace(/\?$/, "");
  if (isHere && is_silent) return refresh(true);
  isHere ? location.reload() : location.assign(next);
  await new Promise((resolve) => setTimeout(resolve, 3000));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || "download" in form.dataset || event.defaultPrevented) return;
  event.preventDefault();
  send(form, event.submitter);
});

// A page with an editor, or with something typed into it, only updates its counts.
async function refresh(isAskedFor = false) {
  const isBusy = () => !isAskedFor && (isTouched || isSending || "keep" in one("main").dataset);
  const address = isBusy() ? "/nav" : (one("main").dataset.address ?? location.href);
  const page = parsed(await (await fetch(address)).text());
  if (!page.body.dataset.version) return;
  one("nav .count").textContent = page.querySelector("nav .count").textContent;
  if (address !== "/nav" && isBusy()) return;
  document.body.dataset.version = page.body.dataset.version;
  if (address === "/nav") return;
  const scrolled = [...document.querySelectorAll("main, main > *")].map((part) => part.scrollTop);
  const controls = () => [...document.querySelectorAll("main :is(input, select, button, a)")];
  const signature = (control) => [control?.name, control?.form?.getAttribute("action"), control?.textContent].join();
  const focused = document.activeElement.closest("main") && signature(document.activeElement);
  one("main").replaceWith(page.querySelector("main"));
  document.querySelectorAll("main, main > *").forEach((part, place) => (part.scrollTop = scrolled[place] ?? 0));
  const again = controls().find((control) => signature(control) === focused);
  if (document.activeElement === document.body) focus(again ?? one("main [autofocus]"));
  announce();
}

function focus(control) {
  control?.focus({ preventScroll: true });
  control?.select?.();
}

async function follow() {
  const known = document.body.dataset.version, isUrgent = "cue" in one("main").dataset;
  let pause = isUrgent ? 0 : POLL_MS;
  try {
    const version = await askVersion(isUrgent ? `?after=${encodeURIComponent(known)}` : "");
    if (known && version !== known && !isSending) await refresh();
    if (isSending) pause = 100;
    one("#offline").hidden = true;
  } catch {
    one("#offline").hidden = false;
    pause = POLL_MS;
  }
  setTimeout(follow, pause);
}

focus(one("main [autofocus]"));
announce();
follow();
