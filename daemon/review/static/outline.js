// The outline editor. Strokes are replayed over the stored mask, which is what makes undo work.
import { send } from "./review.js";
import { loadImage, openViewer } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const chosen = (name) => document.querySelector(`input[name=${name}]:checked`).value;
const canvas = byId("view");
const stored = await loadImage(`${canvas.dataset.picture}/mask.png`);
const mask = Object.assign(document.createElement("canvas"), { width: stored.width, height: stored.height });
const pen = mask.getContext("2d");
const strokes = [];
let stroke = null, pointer = null, saving = false;

function trace(context, { points }) {
  context.beginPath();
  for (const point of [points[0], ...points]) context.lineTo(...point);
}

function paint(done) {
  pen.fillStyle = pen.strokeStyle = done.mode === "add" ? "white" : "black";
  Object.assign(pen, { lineWidth: done.size, lineCap: "round", lineJoin: "round" });
  trace(pen, done);
  if (done.tool === "brush") {
    pen.stroke();
    pen.beginPath();
    pen.arc(...done.points[0], done.size / 2, 0, 2 * Math.PI);
  }
  pen.fill();
}

function replay() {
  pen.drawImage(stored, 0, 0);
  strokes.forEach(paint);
  byId("undo").disabled = byId("save").disabled = strokes.length === 0;
}

function drawOverlay(context, zoom) {
  // Lightening leaves the outside as it is and tints the inside.
  const tinted = (drawOverlay.tinted ??= mask.cloneNode()).getContext("2d");
  tinted.globalCompositeOperation = "copy";
  tinted.drawImage(mask, 0, 0);
  Object.assign(tinted, { globalCompositeOperation: "multiply", fillStyle: "#5c4d00" });
  tinted.fillRect(0, 0, mask.width, mask.height);
  context.globalCompositeOperation = "screen";
  context.drawImage(tinted.canvas, 0, 0);
  context.globalCompositeOperation = "source-over";
  Object.assign(context, { lineWidth: 2 / zoom, strokeStyle: chosen("mode") === "add" ? "#ffd500" : "#ff4d2e" });
  if (stroke?.tool === "lasso") {
    trace(context, stroke);
    context.closePath();
    context.stroke();
  } else if (pointer && chosen("tool") === "brush") {
    context.beginPath();
    context.arc(...pointer, byId("brush").value / 2 / zoom, 0, 2 * Math.PI);
    context.stroke();
  }
}

replay();
const viewer = await openViewer(canvas, drawOverlay);

function update() {
  replay();
  viewer.draw();
}

canvas.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  const size = byId("brush").value / viewer.zoom();
  stroke = { tool: chosen("tool"), mode: chosen("mode"), size, points: [viewer.position(event)] };
});
canvas.addEventListener("pointermove", (event) => {
  pointer = viewer.position(event);
  stroke?.points.push(pointer);
  if (stroke?.tool === "brush") paint(stroke);
  viewer.draw();
});
canvas.addEventListener("pointerup", () => {
  if (stroke) strokes.push(stroke);
  stroke = null;
  update();
});

byId("undo").onclick = () => {
  strokes.pop();
  update();
};
byId("clear").onclick = () => {
  const points = [[0, 0], [mask.width, 0], [mask.width, mask.height], [0, mask.height]];
  strokes.push({ tool: "lasso", mode: "erase", points });
  update();
};
byId("zoom-in").onclick = () => viewer.zoomBy(1.4);
byId("zoom-out").onclick = () => viewer.zoomBy(1 / 1.4);
byId("fit").onclick = viewer.fit;

const upload = byId("upload");
upload.onchange = () => send(upload.form);
upload.form.onsubmit = (event) => {
  event.preventDefault();
  mask.toBlob((blob) => send(upload.form, event.submitter, { outline: new File([blob], "drawn.png") }));
};
document.addEventListener("saved", () => (saving = true));
addEventListener("beforeunload", (event) => {
  if (strokes.length && !saving) event.preventDefault();
});
