// Gestures, controls, and the questions that they put to the server.
"use strict";

const element = (id) => document.getElementById(id);
const say = (text) => (element("status").textContent = text);
const count = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

// ask resolves with the server's answer, or never if a newer question of its kind has been put.
const pending = {};
function ask(question, request) {
  pending[question]?.abort();
  const { signal } = (pending[question] = new AbortController());
  const read = async (response) => {
    if (!response.ok) throw new Error(await response.text());
    return question === "regions" ? createImageBitmap(await response.blob()) : response.json();
  };
  return new Promise((resolve) => {
    fetch(question, { method: "POST", body: JSON.stringify(request), signal })
      .then(read)
      .then((answer) => signal.aborted || resolve(answer))
      .catch((error) => signal.aborted || say(error instanceof TypeError ? "polyslab view has stopped." : error.message));
  });
}

// The regions

let selected = -1;
let regionsTimer;

// viewChanged repaints at once with the pictures at hand, and fetches a sharp one when movement pauses.
function viewChanged(delay = 80) {
  repaint();
  clearTimeout(regionsTimer);
  if (shown.scene.polygons && size.width && size.height) regionsTimer = setTimeout(fetchRegions, delay);
}

async function fetchRegions() {
  const density = Math.min(devicePixelRatio, 2, Math.sqrt(8e6 / (size.width * size.height)));
  const [left, top] = fromScreen(0, 0);
  const scaleX = shown.camera.scale * density;
  const [width, height] = [Math.ceil(size.width * density), Math.ceil(size.height * density)];
  const frame = { left, top, scaleX, scaleY: scaleX * shown.scene.stretch, width, height };
  const bitmap = await ask("regions", { ...frame, selected });
  shown.pictures[1]?.bitmap.close();
  shown.pictures[Math.min(shown.pictures.length, 1)] = { bitmap, frame };
  repaint();
}

async function nameRegion([x, y]) {
  const { polygon, name, attributes } = await ask("locate", { x, y });
  const digits = Math.min(Math.max(Math.ceil(Math.log10(shown.camera.scale)), 0), 20);
  const rows = [...attributes, ...(polygon < 0 ? [] : [["polygon", polygon]]), ["at", `${x.toFixed(digits)}, ${y.toFixed(digits)}`]];
  const node = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  element("name").textContent = polygon < 0 ? "No region here" : name || `Polygon ${polygon}`;
  element("attributes").replaceChildren(...rows.flatMap(([key, value]) => [node("dt", key), node("dd", value)]));
  select(polygon, [x, y]);
}

function select(polygon, marker) {
  shown.marker = marker;
  element("region").hidden = !marker;
  if (polygon === selected) return repaint();
  selected = polygon;
  viewChanged(0);
}

// The loop

function setLoop(loop) {
  pending.loop?.abort();
  Object.assign(shown, { loop, lit: [] });
  element("save").disabled = !loop?.closed;
  repaint();
}

async function lightUp() {
  const { x, total } = shown.scene;
  const n = (shown.lit = await ask("loop", { ring: shown.loop.ring.flat(), nonzero: shown.nonzero })).length;
  const whole = total > x.length ? `: about ${count(Number(((n / x.length) * total).toPrecision(2)))} of all ${count(total)}` : "";
  say(`${count(n)} of ${counted(x.length, whole ? "sampled point" : "point")} in the loop${whole}.`);
  repaint();
}

function saveLoop() {
  const { ring } = shown.loop;
  const feature = {
    type: "Feature",
    properties: { name: "loop", fill: shown.nonzero ? "nonzero" : "evenodd" },
    geometry: { type: "Polygon", coordinates: [[...ring, ring[0]]] },
  };
  const crs = shown.scene.crs ? { type: "name", properties: { name: shown.scene.crs } } : undefined;
  const text = JSON.stringify({ type: "FeatureCollection", crs, features: [feature] });
  const href = URL.createObjectURL(new Blob([text + "\n"], { type: "application/geo+json" }));
  Object.assign(document.createElement("a"), { href, download: "loop.geojson" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The camera

let fittedScale = 1;

function fit() {
  const { MinX, MinY, MaxX, MaxY } = shown.scene.extent;
  fittedScale = Math.min(size.width / (MaxX - MinX), size.height / ((MaxY - MinY) * Math.abs(shown.scene.stretch))) || 1;
  shown.camera = { x: (MinX + MaxX) / 2, y: (MinY + MaxY) / 2, scale: fittedScale };
  viewChanged(0);
}

// move zooms by a factor, and brings what was at one spot of the screen to another.
function move(from, to, factor = 1) {
  const [x, y] = fromScreen(...from);
  shown.camera.scale = Math.min(Math.max(shown.camera.scale * factor, fittedScale / 1e3), fittedScale * 1e9);
  const [nowX, nowY] = fromScreen(...to);
  shown.camera.x += x - nowX;
  shown.camera.y += y - nowY;
  viewChanged();
}

function zoom(factor) {
  const centre = [size.width / 2, size.height / 2];
  move(centre, centre, factor);
}

// The gestures. One pointer clicks, draws or pans; two pan and zoom.

const pointers = new Map();
let gesture = null; // { kind: "draw" or "pan", start, moved }

function spotOf(event) {
  const box = canvas.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function abandonStroke() {
  if (shown.loop?.closed === false) {
    setLoop(null);
    say("The loop was discarded. End it in the ring where it starts.");
  }
}

function pointerDown(event) {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, spotOf(event));
  const draws = pointers.size === 1 && element("draw").checked && event.button === 0 && !event.shiftKey;
  gesture = { kind: draws ? "draw" : "pan", start: spotOf(event), moved: pointers.size > 1 };
  abandonStroke();
}

function pointerMove(event) {
  const from = pointers.get(event.pointerId), to = spotOf(event);
  const touch = event.pointerType === "touch";
  if (!from || (!gesture.moved && distance(gesture.start, to) < (touch ? 10 : 4))) return;
  if (!gesture.moved && gesture.kind === "draw") {
    setLoop({ ring: [fromScreen(...gesture.start)], closed: false, reach: touch ? 36 : 24 });
    select(-1, null);
    say("Release in the ring to close the loop.");
  }
  gesture.moved = true;
  pointers.set(event.pointerId, to);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (other) {
    const middle = (spot) => [(spot[0] + other[0]) / 2, (spot[1] + other[1]) / 2];
    move(middle(from), middle(to), Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1));
  } else if (gesture.kind === "pan") {
    move(from, to);
  } else if (shown.loop) {
    const merged = event.getCoalescedEvents?.() ?? [];
    for (const step of merged.length ? merged : [event]) extendStroke(spotOf(step));
  }
}

function extendStroke(spot) {
  const { ring } = shown.loop;
  if (distance(toScreen(...ring.at(-1)), spot) >= 2) ring.push(fromScreen(...spot));
  repaint();
}

function pointerUp(event) {
  if (!pointers.delete(event.pointerId)) return;
  const released = event.type === "pointerup";
  if (released && !gesture.moved && shown.scene.polygons) nameRegion(fromScreen(...gesture.start));
  if (released && shown.loop?.closed === false) {
    extendStroke(spotOf(event));
    if (wouldClose()) {
      setLoop({ ...shown.loop, closed: true });
      lightUp();
    }
  }
  abandonStroke();
}

function wheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1); // a touchpad's pinch comes with ctrlKey
  move(spotOf(event), spotOf(event), Math.exp(-pixels / (event.ctrlKey ? 100 : 400)));
}

function keyDown(event) {
  const pan = (x, y) => () => move([0, 0], [x * 60, y * 60]);
  const action = {
    ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1),
    "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), Escape: clear,
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function clear() {
  const { polygons, x, total } = shown.scene;
  setLoop(null);
  select(-1, null);
  const points = total > x.length ? `${count(x.length)} of ${count(total)} points` : counted(total, "point");
  say(polygons ? `${counted(polygons, "polygon")}, ${points}. Click a region, or draw a loop.` : "Draw a loop around some points, ending where you start.");
}

function measure() {
  ({ width: size.width, height: size.height } = canvas.getBoundingClientRect());
}

ask("scene", {}).then((scene) => {
  shown.scene = scene;
  element("title").textContent = scene.title;
  document.title = `${scene.title} · polyslab`;
  element("key").hidden = !scene.polygons || !scene.total;
  shown.nonzero = element("nonzero").checked; // a browser may restore it on reloading
  clear();
  measure();
  fit();
  new ResizeObserver(() => {
    measure();
    viewChanged();
  }).observe(canvas);

  Object.assign(canvas, { onpointerdown: pointerDown, onpointermove: pointerMove, onpointerup: pointerUp, onpointercancel: pointerUp, onkeydown: keyDown });
  canvas.addEventListener("wheel", wheel, { passive: false });
  canvas.oncontextmenu = (event) => event.preventDefault();
  element("in").onclick = () => zoom(2);
  element("out").onclick = () => zoom(0.5);
  element("fit").onclick = fit;
  element("save").onclick = saveLoop;
  element("evenodd").onchange = element("nonzero").onchange = () => {
    shown.nonzero = element("nonzero").checked;
    if (shown.loop?.closed) lightUp();
  };
});
