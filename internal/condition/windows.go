package condition

import (
	"math/bits"
	"slices"

	"github.com/polyslab/polyslab/index"
)

const (
	// fewPolygons is so few that a point may as well try each.
	fewPolygons = 8
	// Among more than fewKeys, those with fewPolygons are not cut into windows.
	fewKeys = 4096
	// fewParts may be copied from one window to the next for nothing.
	fewParts = 32
)

// windows is each key's polygons, cut into groups along one range.
type windows struct {
	cut      int     // which range that is
	starts   []int32 // by group, and one more: where in polygons its own are
	polygons []int32 // ascending within a group
	largest  int     // the most polygons in a group
	loose    bool    // some polygon's range does not span its window

	firstWindow []int32 // by key, and one more
	from        []int32 // by window: the least rank that leads to it
	groups      []int32 // by window; noGroup if it has no polygon
	direct      []int32 // the group for each key and rank, if that is a small table
	ranks       int32
}

func (w *windows) members(group int32) []int32 { return w.polygons[w.starts[group]:w.starts[group+1]] }

// cutBy cuts each key's group along a range.
func (w *windows) cutBy(cut int, b *bounds, parts func(polygon int32) int) windows {
	keys := int32(len(w.starts) - 1)
	made := windows{cut: cut, starts: []int32{0}, firstWindow: []int32{0}, ranks: b.ladder.ranks()}
	for key := range keys {
		if polygons := w.members(key); keys > fewKeys && len(polygons) <= fewPolygons {
			made.addWindow(0, made.ranks, polygons, b.ranges)
		} else {
			made.addKey(slices.Clone(polygons), b.ranges, parts)
		}
		made.firstWindow = append(made.firstWindow, int32(len(made.from)))
	}
	if isDense(int64(keys)*int64(made.ranks), len(w.polygons)) {
		for key := range keys {
			for window, rank := made.firstWindow[key], int32(0); rank < made.ranks; rank++ {
				for window+1 < made.firstWindow[key+1] && made.from[window+1] <= rank {
					window++
				}
				made.direct = append(made.direct, made.groups[window])
			}
		}
	}
	return made
}

// addKey adds the windows of one key's polygons. Fences for each day of a year may
// lie on top of one another, so a range is cut into windows, each with the
// polygons that reach into it.
//
// A window ends before it has twice as many as are valid at once, at the fewest. So
// the polygons that start or end within it pay for those it shares with the next,
// and all windows together hold a few times the polygons (Chazelle's filtering search).
// The same must go for parts, or a lasting archipelago would be copied for every day.
func (w *windows) addKey(polygons []int32, ranges []index.Range, parts func(polygon int32) int) {
	byLow := slices.DeleteFunc(polygons, func(p int32) bool { return ranges[p].Low == ranges[p].High })
	byHigh := slices.Clone(byLow)
	slices.SortFunc(byLow, func(a, b int32) int { return int(ranges[a].Low - ranges[b].Low) })
	slices.SortFunc(byHigh, func(a, b int32) int { return int(ranges[a].High - ranges[b].High) })
	var window []int32
	from, fewest := int32(0), 0
	shared, paid := 0, 0 // parts: of the polygons that go on, and of those that started or ended within the window
	for started, ended := 0, 0; started < len(byLow); {
		first, at := started, ranges[byLow[started]].Low
		for started < len(byLow) && ranges[byLow[started]].Low == at {
			started++
		}
		for ; ranges[byHigh[ended]].High <= at; ended++ {
			shared, paid = shared-parts(byHigh[ended]), paid+parts(byHigh[ended])
		}
		fewest = min(fewest, started-ended)
		if size := len(window) + started - first; size >= 2*fewest && shared <= 4*paid+fewParts {
			w.addWindow(from, at, window, ranges)
			window = slices.DeleteFunc(window, func(p int32) bool { return ranges[p].High <= at })
			from, fewest, paid = at, started-ended, 0
		}
		for _, p := range byLow[first:started] {
			window, shared, paid = append(window, p), shared+parts(p), paid+parts(p)
		}
	}
	w.addWindow(from, w.ranks, window, ranges)
}

// addWindow adds one for a range of ranks, and an empty one for any that follow all its polygons.
func (w *windows) addWindow(from, to int32, polygons []int32, ranges []index.Range) {
	end := from
	for _, p := range polygons {
		end = max(end, min(ranges[p].High, to))
	}
	if end > from {
		w.from, w.groups = append(w.from, from), append(w.groups, int32(len(w.starts)-1))
		w.polygons = append(w.polygons, polygons...)
		slices.Sort(w.polygons[len(w.polygons)-len(polygons):])
		w.starts, w.largest = append(w.starts, int32(len(w.polygons))), max(w.largest, len(polygons))
		w.loose = w.loose || slices.ContainsFunc(polygons, func(p int32) bool { return ranges[p].Low > from || ranges[p].High < end })
	}
	if end < to {
		w.from, w.groups = append(w.from, end), append(w.groups, noGroup)
	}
}

// find replaces each key by its group that a rank leads to. It needs room for as many.
func (w *windows) find(keys, ranks, room []int32) {
	ranks, lasts := ranks[:len(keys)], room[:len(keys)]
	if w.direct != nil {
		for i, key := range keys {
			if key >= 0 {
				keys[i] = w.direct[int(key)*int(w.ranks)+int(ranks[i])]
			}
		}
		return
	}
	most := int32(0)
	for i, key := range keys {
		if lasts[i] = 0; key >= 0 {
			keys[i], lasts[i] = w.firstWindow[key], w.firstWindow[key+1]-1
			most = max(most, lasts[i]-keys[i])
		}
	}
	// It bisects a step at a time for all, so that none waits on its own last step.
	for step := int32(1) << bits.Len32(uint32(most)) / 2; step > 0; step /= 2 {
		for i, window := range keys {
			if next := min(window+step, lasts[i]); window >= 0 {
				keys[i] += (next - window) &^ ((ranks[i] - w.from[next]) >> 31)
			}
		}
	}
	for i, window := range keys {
		if window >= 0 {
			keys[i] = w.groups[window]
		}
	}
}
