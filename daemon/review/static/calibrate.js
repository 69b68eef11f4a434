// Two clicks measure the scale bar.
import { openViewer } from "./viewer.js";

const canvas = document.getElementById("view");
let ends = [];

const viewer = await openViewer(canvas, (context, zoom) => {
  Object.assign(context, { strokeStyle: "#ff2e9a", lineWidth: 1.5 / zoom });
  context.beginPath();
  for (const end of ends) context.lineTo(...end);
  for (const [x, y] of ends) {
    context.moveTo(x, y - 12 / zoom);
    context.lineTo(x, y + 12 / zoom);
  }
  context.stroke();
});

canvas.addEventListener("click", (event) => {
  ends = [...(ends.length === 1 ? ends : []), viewer.position(event)];
  viewer.draw();
  if (ends.length < 2) return;
  const [[x1, y1], [x2, y2]] = ends;
  document.getElementById("px").value = Math.hypot(x2 - x1, y2 - y1).toFixed(1);
  document.getElementById("length").focus();
});

document.getElementById("offered")?.addEventListener("click", ({ target }) => {
  const { px, length, unit } = target.form.elements;
  [px.value, length.value, unit.value] = [10000, (target.value * 10000).toFixed(1), "um"];
});
