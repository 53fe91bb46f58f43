// Gestures, controls, and the questions that they put to the server.
"use strict";

const element = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

// report writes the footer and the buttons. A remark takes the place of the usual hint.
function report(remark) {
  const { scene, loop, points, stroke } = shown;
  const total = counted(scene.total, "point");
  let status = scene.polygons ? `${counted(scene.polygons, "polygon")}, ${total}` : total;
  if (loop) status = loop.shape ? `${count(loop.count)} of ${total} in the loop` : pending.loop ? "Counting…" : "The loop is not counted";
  let hint = element("pan").checked ? "Drag to pan." : "Drag to draw a loop.";
  if (scene.polygons) hint += " Click a region.";
  if (points.within > points.x.length) hint += " A sample is drawn; zoom in for the rest.";
  element("status").textContent = status;
  element("hint").textContent = failure || remark || (stroke ? "End in the ring to close the loop." : hint);
  element("hint").className = failure ? "failure" : "";
  element("looped").hidden = element("clear").disabled = !loop;
  element("save").disabled = !loop?.shape;
}

// The server

const pending = {}; // the way to abort each question that awaits its answer
let run = ""; // of the server that this page came from
let failure = "";

function forget(question) {
  pending[question]?.abort();
  delete pending[question];
  document.querySelector("main").ariaBusy = Object.keys(pending).length > 0;
}

// ask resolves with the server's answer, or never if it fails or a newer question of its kind has been put.
function ask(question, request) {
  forget(question);
  const { signal } = (pending[question] = new AbortController());
  document.querySelector("main").ariaBusy = true;
  const read = async (response) => {
    if (response.status === 409) location.reload();
    if (!response.ok) throw new Error(await response.text());
    run = response.headers.get("Run");
    return question === "regions" ? createImageBitmap(await response.blob()) : response.json();
  };
  return new Promise((resolve) => {
    const settle = (answer, error) => {
      if (signal.aborted) return;
      forget(question);
      const before = failure;
      failure = error instanceof TypeError ? "polyslab view has stopped." : (error?.message ?? "");
      if (!error) resolve(answer);
      if (!shown.scene) element("status").textContent = failure;
      else if (failure !== before) report();
    };
    fetch(question, { method: "POST", headers: { Run: run }, body: JSON.stringify(request), signal })
      .then(read)
      .then(settle, (error) => settle(null, error));
  });
}

// The regions and the points

let selected = [];
let viewTimer;

// viewChanged repaints at once with what is at hand, and fetches afresh when movement pauses.
function viewChanged(delay = 80) {
  repaint();
  clearTimeout(viewTimer);
  viewTimer = setTimeout(() => {
    if (!size.width || !size.height) return;
    if (shown.scene.polygons) fetchRegions();
    if (shown.points.x.length < shown.scene.total) fetchPoints();
  }, delay);
}

async function fetchPoints() {
  const [[MinX, top], [MaxX, bottom]] = [fromScreen(-9, -9), fromScreen(size.width + 9, size.height + 9)];
  const { ring, nonzero } = shown.loop?.shape ? shown.loop : {};
  const sampled = ({ x, within }) => within > x.length;
  const before = shown.points;
  shown.points = await ask("points", { box: { MinX, MaxX, MinY: Math.min(top, bottom), MaxY: Math.max(top, bottom) }, ring, nonzero });
  if (sampled(before) !== sampled(shown.points)) report();
  repaint();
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

async function nameRegions([x, y]) {
  const { regions, more } = await ask("locate", { x, y });
  const node = (tag, ...content) => {
    const made = document.createElement(tag);
    made.append(...content);
    return made;
  };
  const card = regions.flatMap(({ polygon, name, points, attributes }) => [
    node("h2", name || `Polygon ${polygon}`),
    ...(points === null ? [] : [node("p", counted(points, "point"))]),
    node("dl", ...[...attributes, ["polygon", polygon]].flatMap(([key, value]) => [node("dt", key), node("dd", value)])),
  ]);
  if (more || !regions.length) card.push(node("h2", more ? `and ${count(more)} more` : "No region here"));
  const digits = Math.min(Math.max(Math.ceil(Math.log10(shown.camera.scale)), 0), 20);
  element("regions").replaceChildren(...card, node("small", `at ${x.toFixed(digits)}, ${y.toFixed(digits)}`));
  select(regions.map((region) => region.polygon), [x, y]);
  element("regions").scrollTop = 0;
}

function select(polygons, marker) {
  forget("locate");
  shown.marker = marker;
  element("region").hidden = !marker;
  placeCard();
  if (String(polygons) !== String(selected)) {
    selected = polygons;
    fetchRegions();
  }
  repaint();
}

// placeCard keeps the card in the half of the picture that the marker is not in.
const placeCard = () => element("region").classList.toggle("high", !!shown.marker && toScreen(...shown.marker)[1] > size.height / 2);

// The loop

async function setLoop(ring) {
  forget("loop");
  forget("points");
  const loop = (shown.loop = ring && { ring, nonzero: element("nonzero").checked });
  shown.points = { ...shown.points, lit: [] };
  const answer = loop && ask("loop", loop);
  report();
  repaint();
  if (loop) Object.assign(loop, await answer);
  report();
  fetchPoints();
}

function saveLoop() {
  const { shape } = shown.loop, { crs, wgs84 } = shown.scene;
  const geometry = shape.length === 1 ? { type: "Polygon", coordinates: shape[0] } : { type: "MultiPolygon", coordinates: shape };
  const text = JSON.stringify({
    type: "FeatureCollection",
    crs: wgs84 ? undefined : crs ? { type: "name", properties: { name: crs } } : null,
    features: [{ type: "Feature", properties: { name: "loop" }, geometry }],
  });
  const href = URL.createObjectURL(new Blob([text + "\n"], { type: "application/geo+json" }));
  Object.assign(document.createElement("a"), { href, download: "loop.geojson" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The camera

let fitted = null; // the box that is kept in view until the camera is moved

const scaleFor = (box) => Math.min(size.width / (box.MaxX - box.MinX), size.height / ((box.MaxY - box.MinY) * Math.abs(shown.scene.stretch))) || 1;

function fit(box) {
  fitted = box;
  shown.camera = { x: (box.MinX + box.MaxX) / 2, y: (box.MinY + box.MaxY) / 2, scale: scaleFor(box) };
  placeCard();
  viewChanged(0);
}

function resized() {
  ({ width: size.width, height: size.height } = canvas.getBoundingClientRect());
  if (fitted) fit(fitted);
  else viewChanged();
}

// move zooms by a factor, and brings what was at one spot of the screen to another.
function move(from, to, factor = 1) {
  const [x, y] = fromScreen(...from);
  shown.camera.scale = Math.min(Math.max(shown.camera.scale * factor, scaleFor(shown.scene.whole) / 1e3), scaleFor(shown.scene.home) * 1e8);
  const [nowX, nowY] = fromScreen(...to);
  shown.camera.x += x - nowX;
  shown.camera.y += y - nowY;
  fitted = shown.stroke = null;
  viewChanged();
}

function zoom(factor) {
  const centre = [size.width / 2, size.height / 2];
  move(centre, centre, factor);
}

// The gestures. One pointer clicks, draws or pans; two pan and zoom.

const pointers = new Map();
let gesture = null; // { draws, start, moved }

function spotOf(event) {
  const box = canvas.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function pointerDown(event) {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, spotOf(event));
  const draws = pointers.size === 1 && element("draw").checked && event.button === 0 && !event.shiftKey;
  gesture = { draws, start: spotOf(event), moved: pointers.size > 1 };
  dropStroke();
}

function dropStroke(remark) {
  shown.stroke = null;
  report(remark);
  repaint();
}

function pointerMove(event) {
  const from = pointers.get(event.pointerId), to = spotOf(event);
  const touch = event.pointerType === "touch";
  if (!from || (!gesture.moved && distance(gesture.start, to) < (touch ? 12 : 7))) return;
  if (!gesture.moved && gesture.draws) {
    shown.stroke = { spots: [gesture.start], reach: touch ? 36 : 24 };
    report();
  }
  gesture.moved = true;
  pointers.set(event.pointerId, to);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (other) {
    const middle = (spot) => [(spot[0] + other[0]) / 2, (spot[1] + other[1]) / 2];
    move(middle(from), middle(to), Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1));
  } else if (!gesture.draws) {
    move(from, to);
  } else if (shown.stroke) {
    const merged = event.getCoalescedEvents?.() ?? [];
    for (const step of merged.length ? merged : [event]) extendStroke(spotOf(step));
  }
}

function extendStroke(spot) {
  const { spots } = shown.stroke;
  if (distance(spots.at(-1), spot) >= 2) spots.push(spot);
  repaint();
}

function pointerUp(event) {
  if (!pointers.delete(event.pointerId)) return;
  if (event.type !== "pointerup") return dropStroke();
  const { stroke } = shown;
  if (stroke) extendStroke(spotOf(event));
  const clicked = stroke ? isClick(stroke) : !gesture.moved, spots = stroke && closing(stroke);
  dropStroke(stroke && !clicked && !spots && "Not closed. End a loop where it starts, or choose Pan.");
  if (spots) {
    select([], null);
    setLoop(spots.map((spot) => fromScreen(...spot)));
  } else if (clicked && shown.scene.polygons) {
    nameRegions(fromScreen(...gesture.start));
  }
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
    "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), Escape: () => (dropStroke(), select([], null)),
    " ": event.target.type === "radio" && (() => switchOver(event.target)),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

// switchOver chooses the other of a pair, since the arrow keys are taken.
function switchOver(radio) {
  const other = document.querySelector(`[name=${radio.name}]:not(:checked)`);
  other.click();
  other.focus();
}

ask("scene", {}).then((scene) => {
  shown.scene = scene;
  fitted = scene.home;
  element("title").textContent = scene.title;
  document.title = `${scene.title} · polyslab`;
  element("key").hidden = !scene.polygons || !scene.total;
  element(scene.nonzero ? "nonzero" : "evenodd").checked = true;
  resized();
  report();
  new ResizeObserver(resized).observe(canvas);

  Object.assign(canvas, { onpointerdown: pointerDown, onpointermove: pointerMove, onpointerup: pointerUp, onpointercancel: pointerUp });
  canvas.addEventListener("wheel", wheel, { passive: false });
  canvas.oncontextmenu = (event) => event.preventDefault();
  window.onkeydown = keyDown;
  window.onfocus = () => ask("scene", {}); // to notice a restart before anything is drawn
  element("in").onclick = () => zoom(2);
  element("out").onclick = () => zoom(0.5);
  element("fit").onclick = () => fit(fitted === scene.whole ? scene.home : scene.whole);
  element("save").onclick = saveLoop;
  element("clear").onclick = () => setLoop(null);
  element("close").onclick = () => select([], null);
  element("draw").onchange = element("pan").onchange = () => report();
  element("evenodd").onchange = element("nonzero").onchange = () => shown.loop && setLoop(shown.loop.ring);
});
