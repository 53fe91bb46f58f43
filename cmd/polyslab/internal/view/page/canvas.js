// What is on the canvas, and how it is painted. Nothing here decides what is inside what.
"use strict";

const canvas = document.getElementById("canvas");
const pen = canvas.getContext("2d");
const theme = getComputedStyle(document.documentElement);
const colour = (name) => theme.getPropertyValue("--" + name);

const shown = {
  scene: null, // from the server: the totals, the extents and the stretch
  points: { x: [], y: [], owners: [], within: 0, lit: [] }, // a sample of those in view; lit are positions in it
  camera: { x: 0, y: 0, scale: 1 }, // the place at the centre, and pixels a unit of x
  pictures: [], // of the regions: an overview, then the latest, each with its frame
  loop: null, // { ring: [[x, y], ...], nonzero }, and once they are known its count and shape
  stroke: null, // { spots: [[left, top], ...], reach } while one is drawn
  marker: null, // the place that was clicked
};

const size = { width: 0, height: 0 };

function toScreen(x, y) {
  const { camera, scene } = shown;
  return [(x - camera.x) * camera.scale + size.width / 2, (y - camera.y) * camera.scale * scene.stretch + size.height / 2];
}

function fromScreen(x, y) {
  const { camera, scene } = shown;
  return [camera.x + (x - size.width / 2) / camera.scale, camera.y + (y - size.height / 2) / (camera.scale * scene.stretch)];
}

let paintIsDue = false;

function repaint() {
  if (paintIsDue || !shown.scene) return;
  paintIsDue = true;
  requestAnimationFrame(() => {
    paintIsDue = false;
    const width = Math.round(size.width * devicePixelRatio), height = Math.round(size.height * devicePixelRatio);
    if (!width || !height) return;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.fillStyle = "white";
    pen.fillRect(0, 0, size.width, size.height);
    shown.pictures.forEach(paintPicture);
    if (shown.loop) fillLoop(shown.loop);
    pen.drawImage(pointsLayer(width, height), 0, 0, size.width, size.height);
    if (shown.loop) paintLine(spotsOf(shown.loop), shown.stroke ? "plain" : "ink");
    if (shown.stroke) paintStroke(shown.stroke);
    if (shown.marker) paintRing(toScreen(...shown.marker), 6, colour("ink"), "white");
  });
}

function paintPicture({ bitmap, frame }) {
  const [left, top] = toScreen(frame.left, frame.top);
  const zoom = shown.camera.scale / frame.scaleX;
  pen.drawImage(bitmap, left, top, frame.width * zoom, frame.height * zoom);
}

// The points have a layer of their own, so that a stroke follows the finger however many there are.
const layer = { canvas: document.createElement("canvas"), inputs: [] };

function pointsLayer(width, height) {
  const inputs = [width, height, ...Object.values(shown.camera), shown.points, !shown.loop];
  if (inputs.some((input, i) => input !== layer.inputs[i])) {
    layer.inputs = inputs;
    const pen = Object.assign(layer.canvas, { width, height }).getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    paintPoints(pen);
  }
  return layer.canvas;
}

function paintPoints(pen) {
  const { x, y, owners } = shown.points;
  const visible = [];
  for (let i = 0; i < x.length; i++) {
    const [left, top] = toScreen(x[i], y[i]);
    if (left > -9 && top > -9 && left < size.width + 9 && top < size.height + 9) visible.push([i, left, top]);
  }
  const room = Math.sqrt((size.width * size.height) / visible.length);
  const radius = Math.min(Math.max(room / 9, 0.8), 4);
  const lit = new Set(shown.loop ? shown.points.lit : []);
  const paint = (name, opacity, r, belongs) => {
    pen.fillStyle = colour(name);
    pen.globalAlpha = opacity;
    for (const [i, left, top] of visible) {
      if (!belongs(i)) continue;
      if (r < 1.5) {
        pen.fillRect(left - r, top - r, 2 * r, 2 * r); // as round as a circle at this size, and quicker
      } else {
        pen.beginPath();
        pen.arc(left, top, r, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  };
  const opacity = shown.loop ? 0.4 : 0.85;
  paint(shown.scene.polygons ? "outside" : "plain", opacity, radius, (i) => owners[i] < 0 && !lit.has(i));
  paint("inside", opacity, radius, (i) => owners[i] >= 0 && !lit.has(i));
  paint("lit", 1, radius * 1.3, (i) => lit.has(i));
}

const spotsOf = ({ ring }) => [...ring, ring[0]].map((vertex) => toScreen(...vertex));

function trace(spots) {
  pen.beginPath();
  for (const spot of spots) pen.lineTo(...spot);
}

function fillLoop(loop) {
  trace(spotsOf(loop));
  pen.fillStyle = colour("lit") + "14";
  pen.fill(loop.nonzero ? "nonzero" : "evenodd");
}

function paintLine(spots, name) {
  trace(spots);
  Object.assign(pen, { strokeStyle: colour(name), lineWidth: 2, lineJoin: "round", lineCap: "round" });
  pen.stroke();
}

function paintStroke(stroke) {
  paintLine(stroke.spots, "ink");
  paintRing(stroke.spots[0], stroke.reach, colour("lit"), colour("lit") + (closing(stroke) ? "55" : "10"));
}

function paintRing(spot, radius, stroke, fill) {
  pen.beginPath();
  pen.arc(...spot, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: stroke, fillStyle: fill, lineWidth: 2 });
  pen.fill();
  pen.stroke();
}
