// Paints wells. The table's rows are the sample sheet's, and the map only edits their lists of wells.
const byId = (id) => document.getElementById(id);
const COLOURS = ["#9ecae1", "#fdae6b", "#a1d99b", "#f4a6c8", "#ffe066", "#c5b0d5", "#c49c94", "#9edae5", "#dbdb8d", "#c7c7c7"];
const rows = () => [...byId("rows").querySelectorAll("tbody tr")];
const cell = (row, name) => row.querySelector(`[name=${name}]`);
const wellsOf = (row) => cell(row, "organoid").value.split(/\s*[,;]\s*/).filter(Boolean);
const isOnPlate = (row) => cell(row, "plate").value.trim() === byId("plate").value.trim();
const shape = () => byId("wells").selectedOptions[0].dataset.shape?.split(" ").map(Number);
const nameOf = (row, column) => String.fromCharCode(65 + row) + (column + 1);
let corner = null, before = null;

function draw() {
  const [high, wide] = shape() ?? [0, 0], owners = new Map();
  byId("layout").classList.toggle("list", !high);
  rows().forEach((row, place) => {
    const chip = row.querySelector(".chip");
    chip.textContent = place + 1;
    chip.style.background = COLOURS[place % COLOURS.length];
    row.querySelector(".wells").textContent = wellsOf(row).length;
    if (isOnPlate(row)) for (const well of wellsOf(row)) owners.set(well.toUpperCase(), place);
  });
  if (!byId("layout").querySelector("[name=brush]:checked")) rows()[0].querySelector("[type=radio]").checked = true;
  const map = byId("map");
  if (map.dataset.shape !== `${high} ${wide}`) build(map, high, wide);
  for (const well of map.querySelectorAll(".well")) {
    const place = owners.get(well.title);
    well.textContent = place === undefined ? "" : place + 1;
    well.style.background = COLOURS[place % COLOURS.length] ?? "";
  }
  const plates = new Set(rows().map((row) => cell(row, "plate").value).filter(Boolean));
  byId("plates").replaceChildren(...[...plates].map((plate) => new Option(plate)));
}

function build(map, high, wide) {
  map.dataset.shape = `${high} ${wide}`;
  map.replaceChildren();
  for (let row = -1; row < high && high; row++) {
    const line = map.insertRow();
    for (let column = -1; column < wide; column++) {
      const spot = line.insertCell().appendChild(document.createElement("span"));
      Object.assign(spot.dataset, { row, column });
      if (row >= 0 && column >= 0) Object.assign(spot, { className: "well", title: nameOf(row, column) });
      else spot.textContent = row >= 0 ? nameOf(row, 0)[0] : column >= 0 ? column + 1 : "all";
    }
  }
}

// From the corner to this spot. A heading stands for its whole row or column.
function paint(spot) {
  const span = (key, size) => {
    const ends = [corner, spot].map(({ dataset }) => Number(dataset[key]));
    const [first, last] = ends[0] < 0 ? [0, size - 1] : [Math.max(0, Math.min(...ends)), Math.max(...ends)];
    return Array.from({ length: last - first + 1 }, (_, step) => first + step);
  };
  const [high, wide] = shape();
  const block = span("row", high).flatMap((row) => span("column", wide).map((column) => nameOf(row, column)));
  const brush = byId("layout").querySelector("[name=brush]:checked").closest("tr");
  for (const [row, wells] of before) {
    const kept = wells.filter((well) => !block.includes(well.toUpperCase()));
    if (isOnPlate(row)) cell(row, "organoid").value = (row === brush ? [...kept, ...block] : kept).join(", ");
  }
  byId("layout").dispatchEvent(new Event("input", { bubbles: true }));
}

function addRow(like) {
  const row = rows().at(-1).cloneNode(true);
  for (const input of row.querySelectorAll("input:not([type=radio])")) input.value = like ? cell(like, input.name).value : "";
  cell(row, "organoid").value = "";
  cell(row, "plate").value = byId("plate").value;
  rows().at(-1).after(row);
  row.querySelector("[type=radio]").checked = true;
  return row;
}

byId("map").addEventListener("pointerdown", (event) => {
  if (!event.target.dataset.row) return;
  event.preventDefault();
  const brush = byId("rows").querySelector(":checked")?.closest("tr");
  if (brush && !isOnPlate(brush)) {
    if (wellsOf(brush).length) addRow(brush);
    else cell(brush, "plate").value = byId("plate").value;
  }
  [corner, before] = [event.target, rows().map((row) => [row, wellsOf(row)])];
  paint(corner);
});
byId("map").addEventListener("pointerover", ({ target, buttons }) => buttons && corner && target.dataset.row && paint(target));
addEventListener("pointerup", () => (corner = null));
byId("rows").addEventListener("focusin", ({ target }) => (target.closest("tbody tr").querySelector("[type=radio]").checked = true));
byId("rows").addEventListener("click", ({ target }) => {
  if (!target.matches(".remove")) return;
  if (rows().length === 1) addRow();
  target.closest("tr").remove();
  draw();
});
byId("add-row").onclick = () => {
  cell(addRow(), "clone").focus();
  draw();
};
byId("add-event").onclick = ({ target }) => {
  const line = target.previousElementSibling.cloneNode(true);
  for (const input of line.querySelectorAll("input")) input.value = "";
  target.before(line);
};

function start() {
  byId("plate").value = cell(rows()[0], "plate").value;
  const wells = rows().flatMap(wellsOf).map((id) => /^([A-P])(\d\d?)$/.exec(id));
  const holds = ([high, wide]) => wells.every((well) => well && well[1].charCodeAt() - 65 < high && well[2] <= wide);
  if (shape() && !holds(shape())) {
    const fitting = [...byId("wells").options].find(({ dataset }) => !dataset.shape || holds(dataset.shape.split(" ")));
    fitting.selected = true;
  }
  draw();
}
document.addEventListener("input", draw);
document.addEventListener("filled", start);
start();
