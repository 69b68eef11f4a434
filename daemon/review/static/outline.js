// The outline editor. Each step keeps its mask's pieces, which is what makes undo work.
import { ask, complain, send } from "./review.js";
import { areaPath, contourPath, holds, maskOf, partsOf, withObject } from "./masks.js";
import { loadImage, openViewer } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const chosen = (name) => document.querySelector(`input[name=${name}]:checked`).value;
const canvas = byId("view"), form = byId("save").form;
const width = Number(canvas.dataset.width), height = Number(canvas.dataset.height);
const sheet = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
const steps = [];
let mask, paths, stroke = null, pointer = null, isSaved = false;

// The pixels that `paint` leaves white.
function painted(paint) {
  sheet.reset();
  Object.assign(sheet, { fillStyle: "white", strokeStyle: "white", lineCap: "round", lineJoin: "round" });
  paint(sheet);
  const { data } = sheet.getImageData(0, 0, width, height), pixels = new Uint8Array(width * height);
  for (let at = 0; at < pixels.length; at++) pixels[at] = data[4 * at] > 127 && data[4 * at + 3] > 127;
  return pixels;
}

const fromImage = (image) => painted((context) => context.drawImage(image, 0, 0));

function draw(context, { tool, size, points }) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  if (tool === "lasso") return context.fill();
  context.lineWidth = size;
  context.lineTo(points.at(-1)[0] + 0.01, points.at(-1)[1]);
  context.stroke();
}

function take(next, network = null) {
  steps.push({ ...partsOf(next, width), network });
  show();
}

function size(pixels) {
  const scale = Number(canvas.dataset.scale);
  return scale ? `${((pixels * scale ** 2) / 1e6).toFixed(3)} mm²` : `${pixels} pixels`;
}

function show() {
  const { pieces, holes, network } = steps.at(-1);
  const area = (step) => step.pieces.reduce((sum, piece) => sum + piece.area, 0);
  const isChanged = JSON.stringify(pieces) !== JSON.stringify(steps[0].pieces);
  const isUndecided = pieces.length > 1 && !byId("separate").checked;
  mask = maskOf(pieces, width * height);
  const [sound, faulty] = isUndecided ? [pieces.slice(0, 1), [...pieces.slice(1), ...holes]] : [pieces, holes];
  paths = { area: areaPath(pieces, width), sound: contourPath(sound, mask, width), faulty: contourPath(faulty, mask, width) };
  byId("area").textContent = size(area(steps.at(-1)));
  byId("change").textContent = isChanged ? `It was ${size(area(steps[0]))}.` : "Unchanged.";
  if (pieces.length > 1) byId("change").prepend("In all. ");
  if (network) byId("change").append(` This is the ${network} network's outline.`);
  for (const [id, count] of [["pieces", pieces.length > 1 && pieces.length], ["holes", holes.length]]) {
    byId(id).hidden = !count;
    byId(id).querySelector("b").textContent = count;
  }
  byId("undo").disabled = steps.length === 1;
  byId("save").disabled = !isChanged || !pieces.length || isUndecided || holes.length > 0;
  viewer?.draw();
}

function drawOverlay(context, zoom) {
  if (byId("tint").checked) {
    context.fillStyle = "rgb(0 140 255 / 28%)";
    context.fill(paths.area);
  }
  // A bright line on a dark one shows on any ground.
  for (const [path, colour] of [[paths.sound, "#ffd500"], [paths.faulty, "#ff3b1f"]]) {
    for (const [strokeStyle, pixels] of [["#000", 3.5], [colour, 1.6]]) {
      Object.assign(context, { strokeStyle, lineWidth: pixels / zoom, lineCap: "square" }).stroke(path);
    }
  }
  const colour = chosen("mode") === "add" ? "rgb(0 140 255 / 55%)" : "rgb(255 59 31 / 55%)";
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineCap: "round", lineJoin: "round" });
  if (stroke) draw(context, stroke);
  else if (pointer && chosen("tool") === "brush") draw(context, strokeFrom(pointer));
}

const strokeFrom = (point) => ({ tool: chosen("tool"), size: byId("brush").value / viewer.zoom(), points: [point] });

async function propose(fields, use) {
  document.body.classList.add("busy");
  const answer = await ask(`${canvas.dataset.picture}/proposal`, fields);
  document.body.classList.remove("busy");
  if (answer) use(fromImage(await createImageBitmap(answer)));
}

function pick([x, y]) {
  if (x < 0 || y < 0 || x >= width || y >= height) return;
  const { pieces } = steps.at(-1), hit = pieces.find((piece) => holds(piece, y * width + x));
  if (chosen("tool") === "choose" && hit) take(maskOf([hit], mask.length));
  else if (chosen("tool") === "choose") propose({ x, y }, take);
  else if (hit) take(maskOf(pieces.filter((piece) => piece !== hit), mask.length));
  else propose({ x, y }, (added) => take(withObject(mask, added, width)));
}

let viewer = null;
take(fromImage(await loadImage(`${canvas.dataset.picture}/mask.png`)));
viewer = await openViewer(canvas, drawOverlay);

canvas.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  if (["lasso", "brush"].includes(chosen("tool"))) stroke = strokeFrom(viewer.position(event));
  else pick(viewer.position(event).map(Math.floor));
});
canvas.addEventListener("pointermove", (event) => {
  pointer = viewer.position(event);
  stroke?.points.push(pointer);
  viewer.draw();
});
canvas.addEventListener("pointerup", () => {
  if (!stroke) return;
  const drawn = painted((context) => draw(context, stroke)), value = Number(chosen("mode") === "add");
  stroke = null;
  take(mask.map((old, at) => (drawn[at] ? value : old)));
});

const actions = {
  undo: () => (steps.pop(), show()),
  clear: () => take(new Uint8Array(mask.length)),
  largest: () => take(maskOf(steps.at(-1).pieces.slice(0, 1), mask.length)),
  fill: () => take(maskOf([...steps.at(-1).pieces, ...steps.at(-1).holes], mask.length)),
  other: (network = steps.at(-1).network === "strong" ? "fast" : "strong") => propose({ network }, (next) => take(next, network)),
  separate: show,
  tint: viewer.draw,
  "zoom-in": () => viewer.zoomBy(1.4),
  "zoom-out": () => viewer.zoomBy(1 / 1.4),
  fit: viewer.fit,
};
for (const [id, act] of Object.entries(actions)) byId(id).onclick = () => void act();

byId("upload").onchange = async ({ target }) => {
  await propose({ file: target.files[0] }, (next) => (next.includes(1) ? take(next) : complain("The mask is empty.")));
  target.value = "";
};
form.onsubmit = async (event) => {
  event.preventDefault();
  sheet.reset();
  sheet.fillRect(0, 0, width, height);
  Object.assign(sheet, { fillStyle: "white" }).fill(paths.area);
  send(form, event.submitter, { outline: new File([await sheet.canvas.convertToBlob()], "drawn.png") });
};
document.addEventListener("saved", () => (isSaved = true));
addEventListener("beforeunload", (event) => {
  if (steps.length > 1 && !isSaved) event.preventDefault();
});
