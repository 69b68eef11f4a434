// A mask is a byte for each pixel, row by row. Pixels that meet only at a corner are not joined.
const LARGEST_SPECK = 4;

// Every connected region, inside the mask or not, as the runs of pixels that it is made of.
function regionsOf(mask, width) {
  const runs = [], parents = [], borders = [];
  const root = (run) => {
    while (parents[run] !== run) run = parents[run] = parents[parents[run]];
    return run;
  };
  for (let row = 0, above = 0; row < mask.length; row += width) {
    const first = runs.length;
    for (let start = row, end = row; start < row + width; start = end) {
      while (end < row + width && mask[end] === mask[start]) end++;
      const own = parents.push(runs.length) - 1;
      runs.push([start, end]);
      if (start > row) borders.push([own - 1, own]);
      while (above < first && runs[above][1] + width <= start) above++;
      for (let other = above; other < first && runs[other][0] + width < end; other++) {
        if (mask[runs[other][0]] === mask[start]) parents[root(other)] = root(own);
        else borders.push([other, own]);
      }
    }
    above = first;
  }
  const regions = new Map();
  runs.forEach(([start, end], run) => {
    if (!regions.has(root(run))) regions.set(root(run), { isInside: mask[start] > 0, area: 0, runs: [], neighbours: new Set() });
    const region = regions.get(root(run));
    region.runs.push([start, end]);
    region.area += end - start;
    region.isOpen ||= start < width || end > mask.length - width || start % width === 0 || end % width === 0;
  });
  for (const pair of borders) {
    const [one, other] = pair.map((run) => regions.get(root(run)));
    if (other.area > LARGEST_SPECK) one.neighbours.add(other);
    if (one.area > LARGEST_SPECK) other.neighbours.add(one);
  }
  return [...regions.values()];
}

// Its pieces, the largest first, and its holes. Specks of either kind are left out, and a gap
// between two pieces is no hole.
export function partsOf(mask, width) {
  const regions = regionsOf(mask, width).filter(({ area }) => area > LARGEST_SPECK);
  return {
    pieces: regions.filter(({ isInside }) => isInside).sort((one, other) => other.area - one.area),
    holes: regions.filter(({ isInside, isOpen, neighbours }) => !isInside && !isOpen && neighbours.size === 1),
  };
}

export function maskOf(regions, length) {
  const mask = new Uint8Array(length);
  for (const { runs } of regions) for (const [start, end] of runs) mask.fill(1, start, end);
  return mask;
}

export const holds = (region, place) => region.runs.some(([start, end]) => start <= place && place < end);

// With a gap of a pixel, so that an object which touches another stays its own.
export function withObject(mask, added, width) {
  const isNear = (at) => mask[at - 1] || mask[at + 1] || mask[at - width] || mask[at + width];
  return mask.map((value, at) => value || (added[at] && !isNear(at)));
}

export function areaPath(regions, width) {
  const path = new Path2D();
  for (const { runs } of regions) {
    for (const [start, end] of runs) path.rect(start % width, Math.floor(start / width), end - start, 1);
  }
  return path;
}

export function contourPath(regions, mask, width) {
  const path = new Path2D();
  const line = (x, y, across, down) => (path.moveTo(x, y), path.lineTo(x + across, y + down));
  for (const [start, end] of regions.flatMap(({ runs }) => runs)) {
    const x = start % width, y = Math.floor(start / width);
    line(x, y, 0, 1);
    line(x + end - start, y, 0, 1);
    for (let at = start; at < end; at++) {
      if (mask[at - width] !== mask[at]) line(x + at - start, y, 1, 0);
      if (mask[at + width] !== mask[at]) line(x + at - start, y + 1, 1, 0);
    }
  }
  return path;
}
