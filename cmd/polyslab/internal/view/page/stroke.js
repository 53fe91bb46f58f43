// What a stroke amounts to, judged in the pixels of the screen.
"use strict";

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function nearestOnEdge(spot, a, b) {
  const [x, y] = [b[0] - a[0], b[1] - a[1]];
  const t = Math.min(Math.max(((spot[0] - a[0]) * x + (spot[1] - a[1]) * y) / (x * x + y * y) || 0, 0), 1);
  return [a[0] + t * x, a[1] + t * y];
}

const farthest = (spots) => spots.reduce((best, spot, i) => (distance(spot, spots[0]) > distance(spots[best], spots[0]) ? i : best), 0);

// enclosesSomething is false for a slip, and for a drag out and back along one line.
function enclosesSomething(spots, reach) {
  const [x, y] = spots[0];
  let area = 0; // swept as seen from the start, so that the lobes of an eight do not cancel
  for (let i = 2; i < spots.length; i++) {
    area += Math.abs((spots[i - 1][0] - x) * (spots[i][1] - y) - (spots[i - 1][1] - y) * (spots[i][0] - x)) / 2;
  }
  return area > Math.max(reach ** 2 / 4, (distance(spots[0], spots[farthest(spots)]) * reach) / 4);
}

// closing returns a stroke as far as its return to the start, or null unless it
// ends in its starting ring or a little beyond.
function closing({ spots, reach }) {
  const turn = farthest(spots), overrun = 4 * reach;
  let best = { gap: reach };
  for (let i = spots.length - 1, beyond = 0; i > turn && beyond <= overrun; beyond += distance(spots[i], spots[--i])) {
    const end = nearestOnEdge(spots[0], spots[i - 1], spots[i]), gap = distance(end, spots[0]);
    if (gap < best.gap && beyond + distance(end, spots[i]) <= overrun) best = { gap, i, end };
  }
  const ring = best.end && [...spots.slice(0, best.i), best.end];
  return ring && enclosesSomething(ring, reach) ? ring : null;
}

const isClick = ({ spots, reach }) => distance(spots[0], spots[farthest(spots)]) <= reach && !enclosesSomething(spots, reach);
