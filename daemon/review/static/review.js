// Shortcuts, the author's name, and the live page's refresh.
const POLL_MS = 500;
const TOAST_MS = 12000;

const author = document.getElementById("author");
author.value = localStorage.getItem("author") ?? "";
author.addEventListener("input", () => localStorage.setItem("author", author.value));
document.addEventListener("formdata", (event) => {
  if (event.target.method === "post") event.formData.set("author", author.value);
}, true);

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) Object.assign(submitter, { textContent: submitter.dataset.busy, disabled: true });
});
document.querySelector("[data-submits]")?.addEventListener("change", ({ target }) => target.form.submit());
setTimeout(() => document.querySelector(".toast:not(.error)")?.remove(), TOAST_MS);

const TYPED_INTO = "select, input:not([type=radio], [type=range], [type=file])";
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  if (event.key === "Enter" && event.target.matches("select")) return event.target.form?.requestSubmit();
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isCombination = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  // A held key must not accept one warning after another.
  if (isCombination || event.repeat || event.target.matches(TYPED_INTO)) return;
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key.split(" ").includes(key));
  if (!control) return;
  event.preventDefault();
  if (control.matches(TYPED_INTO)) {
    control.focus();
    control.select?.();
  } else {
    control.click();
  }
});

async function follow() {
  const offline = document.getElementById("offline");
  try {
    const answer = await fetch("/version");
    if (answer.ok && (await answer.text()) !== document.querySelector("main").dataset.version) {
      const page = new DOMParser().parseFromString(await (await fetch("/")).text(), "text/html");
      if (page.querySelector("main[data-version]")) {
        for (const part of ["main", "nav"]) document.querySelector(part).replaceWith(page.querySelector(part));
      }
    }
    offline.hidden = answer.ok;
  } catch {
    offline.hidden = false;
  }
  setTimeout(follow, POLL_MS);
}
if (document.querySelector("main[data-version]")) follow();
