// A picture on a canvas that zooms and pans. Positions are in the original's pixels.
const PREVIEW_SIDE = 320;

export async function loadImage(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  return image;
}

export async function openViewer(canvas, drawOverlay) {
  const width = Number(canvas.dataset.width), height = Number(canvas.dataset.height);
  const picture = await loadImage(`${canvas.dataset.picture}/full.jpg`);
  const context = canvas.getContext("2d");
  document.getElementById("only-preview").hidden = picture.width === width || Math.max(picture.width, picture.height) > PREVIEW_SIDE;
  let zoom = 1, left = 0, top = 0;

  const fittingZoom = () => Math.min(canvas.clientWidth / width, canvas.clientHeight / height);

  function draw() {
    context.resetTransform();
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.transform(zoom, 0, 0, zoom, left, top);
    context.drawImage(picture, 0, 0, width, height);
    context.save();
    drawOverlay(context, zoom);
    context.restore();
  }

  function fit() {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    zoom = fittingZoom();
    left = (canvas.clientWidth - width * zoom) / 2;
    top = (canvas.clientHeight - height * zoom) / 2;
    draw();
  }

  function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
    const change = Math.min(40, Math.max(fittingZoom() / 2, zoom * factor)) / zoom;
    [zoom, left, top] = [zoom * change, x - (x - left) * change, y - (y - top) * change];
    draw();
  }

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 500), event.offsetX, event.offsetY);
  }, { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons < 2) return;
    [left, top] = [left + event.movementX, top + event.movementY];
    draw();
  });
  new ResizeObserver(() => {
    fit();
    canvas.dataset.ready = "";
  }).observe(canvas);

  const position = (event) => [(event.offsetX - left) / zoom, (event.offsetY - top) / zoom];
  return { draw, fit, zoomBy, position, zoom: () => zoom };
}
