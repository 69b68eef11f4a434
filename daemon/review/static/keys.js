// Shortcuts. A letter never changes data: it only chooses the button, and Enter then presses it.
const TYPED_INTO = "select, textarea, input:not([type=radio], [type=checkbox], [type=range], [type=file])";
const TYPING_MS = 700;
let armed = null, lastLetter = -Infinity;

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  if (event.key === "Enter" && event.target.matches("select")) return event.target.form?.requestSubmit();
  const isLetter = event.key.length === 1, key = isLetter ? event.key.toLowerCase() : event.key;
  const isCombination = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  if (isCombination || event.target.matches(TYPED_INTO)) return;
  // A held Enter must not accept one warning after another.
  if (event.repeat) return event.target.matches("button") && event.preventDefault();
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key.split(" ").includes(key));
  const changesData = control?.type === "submit" && control.form?.method === "post";
  const isTyping = isLetter && event.timeStamp - lastLetter < TYPING_MS;
  if (isLetter) {
    // In an editor, letters choose tools one after another.
    lastLetter = control?.closest(".tools") ? -Infinity : event.timeStamp;
    if (document.activeElement === armed) armed.blur();
  }
  if (!control || (changesData && isTyping)) return;
  event.preventDefault();
  if (control.matches(TYPED_INTO)) {
    control.focus();
    control.select?.();
  } else if (changesData && isLetter) {
    (armed = control).focus({ focusVisible: true });
  } else {
    control.click();
  }
});
