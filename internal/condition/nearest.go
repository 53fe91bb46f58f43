package condition

import (
	"slices"

	"github.com/polyslab/polyslab/index"
)

// ownSearches is the most groups that each get a search for the nearest polygon,
// even with few polygons. Past that, the small ones share one, to save memory.
const ownSearches = 4096

// search returns a search for the nearest that covers a group's polygons, and whether it covers others too.
func (g *grouping) search(group int32) (search *index.Nearest, shared bool) {
	slots, members := g.searches(), g.members(group)
	slot := &slots[group]
	if shared = len(members) <= fewPolygons && len(slots) > ownSearches; shared {
		slot = &slots[len(slots)-1]
	}
	if slot.Load() == nil {
		ix := g.layer.Index
		if !shared {
			ix = ix.Among(members)
		}
		slot.CompareAndSwap(nil, g.layer.Nearest(ix))
	}
	return slot.Load(), shared
}

// unmatched is the points of a block that have a group and no owner, sorted by group.
type unmatched struct {
	points          []int32
	x, y, distances []float64
	owners          []int32
	counts          []int32 // by group; zero between blocks
	used            []int32 // the groups that have points, in their order
}

func (u *unmatched) sort(groups []int32, x, y []float64, owners []int32) {
	u.used, u.owners = u.used[:0], u.owners[:0]
	for i, group := range groups {
		if group >= 0 && owners[i] == index.None {
			if u.counts[group]++; u.counts[group] == 1 {
				u.used = append(u.used, group)
			}
			u.owners = append(u.owners, int32(i))
		}
	}
	n := int32(0)
	for _, group := range u.used {
		u.counts[group], n = n, n+u.counts[group]
	}
	u.points, u.x, u.y, u.distances = resized(u.points, int(n)), resized(u.x, int(n)), resized(u.y, int(n)), resized(u.distances, int(n))
	for j, i := range u.owners {
		at := u.counts[groups[i]]
		u.points[at], u.x[at], u.y[at], u.counts[groups[i]], u.owners[j] = i, x[i], y[i], at+1, index.None
	}
}

// Adopt is that of index.Nearest, among the polygons whose conditions each point meets.
func (r *Rows) Adopt(x, y []float64, owners []int32, distances []float64) {
	u := &r.unmatched
	u.counts = resized(u.counts, max(len(u.counts), len(r.starts)))
	u.sort(r.traits.Groups, x, y, owners)
	start, few := int32(0), make([]int32, 0, fewPolygons)
	for _, group := range u.used {
		end := u.counts[group]
		search, shared := r.search(group)
		if !shared {
			search.Adopt(u.x[start:end], u.y[start:end], u.owners[start:end], u.distances[start:end])
		}
		for u.counts[group] = 0; start < end; start++ {
			i, nearest, distance := u.points[start], u.owners[start], u.distances[start]
			if shared {
				admitted := slices.DeleteFunc(append(few[:0], r.members(group)...), func(polygon int32) bool { return !r.admits(i, polygon) })
				nearest, distance = search.FindIn(x[i], y[i], admitted)
			} else if nearest >= 0 && !r.admits(i, nearest) {
				nearest, distance = search.FindAmong(x[i], y[i], func(polygon int32) bool { return r.admits(i, polygon) })
			}
			if owners[i] = nearest; nearest >= 0 && distances != nil {
				distances[i] = distance
			}
		}
	}
}

// admits reports whether a point lies in all of a polygon's ranges.
func (r *Rows) admits(point, polygon int32) bool {
	for c := range r.ranges {
		if !r.ranges[c].ranges[polygon].Holds(r.ranks[c][point]) {
			return false
		}
	}
	return true
}
