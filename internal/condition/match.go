package condition

import (
	"iter"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

// bucketed is a block's points sorted by group, so that each index answers a run of them at once.
type bucketed struct {
	points []int32 // those whose group has an index
	x, y   []float64
	used   []int32 // those groups, in the order of their points
	ends   []int32 // of each one's points
	loose  []int32 // the points whose group has none

	counts           []int32 // by group; zero between calls
	owners, listEnds []int32
	listed           []int32
	distances        []float64
	hits             []hit
	asked            questions
}

// questions is some points, each with a polygon to be located in.
type questions struct {
	pairs     []index.Question
	locations []index.Location
}

func (q *questions) reset() { q.pairs = q.pairs[:0] }

func (q *questions) add(point, polygon int32) {
	q.pairs = append(q.pairs, index.Question{Point: point, Polygon: polygon})
}

func (q *questions) answer(ix *index.Index, x, y []float64) []index.Location {
	q.locations = resized(q.locations, len(q.pairs))
	ix.LocateEach(q.pairs, x, y, q.locations)
	return q.locations
}

// hit is a point and a polygon that matches it.
type hit struct{ point, polygon int32 }

// bucket sorts the points that have a group and whose owner is None.
func (r *Rows) bucket(x, y []float64, owners []int32) {
	r.counts = append(r.counts, make([]int32, max(0, len(r.indexes)-len(r.counts)))...)
	counts, indexes, groups := r.counts, r.indexes, r.groups
	indexed, used, loose := resized(r.listed, len(x))[:0], r.used[:0], r.loose[:0]
	for i, group := range groups {
		switch {
		case group < 0 || owners[i] != index.None:
		case indexes[group] == nil:
			loose = append(loose, int32(i))
		default:
			if counts[group]++; counts[group] == 1 {
				used = append(used, group)
			}
			indexed = append(indexed, int32(i))
		}
	}
	ends, total := r.ends[:0], int32(0)
	for _, group := range used {
		counts[group], total = total, total+counts[group]
		ends = append(ends, total)
	}
	points, toX, toY := resized(r.points, len(indexed)), resized(r.x, len(indexed)), resized(r.y, len(indexed))
	for _, i := range indexed {
		at := counts[groups[i]]
		points[at], toX[at], toY[at], counts[groups[i]] = i, x[i], y[i], at+1
	}
	for _, group := range used {
		counts[group] = 0
	}
	r.points, r.x, r.y, r.used, r.ends, r.loose, r.listed = points, toX, toY, used, ends, loose, indexed
	r.owners = resized(r.owners, len(points))
}

// span is the part of the bucketed points that is in one group.
type span struct{ start, end int32 }

func (r *Rows) spans() iter.Seq2[int32, span] {
	return func(yield func(int32, span) bool) {
		start := int32(0)
		for i, group := range r.used {
			if !yield(group, span{start, r.ends[i]}) {
				return
			}
			start = r.ends[i]
		}
	}
}

// begin makes each owner None or Invalid, buckets the points, and finds the hits of the loose ones.
func (r *Rows) begin(x, y []float64, owners []int32, found func(hit)) {
	for i := range owners {
		if owners[i] = index.None; !kernel.Finite(x[i], y[i]) {
			owners[i] = index.Invalid
		}
	}
	r.bucket(x, y, owners)
	least := index.OnBoundary
	if r.layer.Boundary == index.Exclude {
		least = index.Interior
	}
	r.asked.reset()
	for _, i := range r.loose {
		r.askMembers(i)
	}
	for k, location := range r.asked.answer(r.layer.Index, x, y) {
		if location >= least {
			found(hit{r.asked.pairs[k].Point, r.asked.pairs[k].Polygon})
		}
	}
}

// askMembers adds a question for each polygon of a point's group whose ranges it is in.
func (r *Rows) askMembers(point int32) {
	for _, polygon := range r.members(r.groups[point]) {
		if r.admits(point, polygon) {
			r.asked.add(point, polygon)
		}
	}
}

// findAll finds the hits of some bucketed points of one group. It asks for a few
// points at a time, as each may lie in thousands of polygons that are out of range.
func (r *Rows) findAll(group int32, s span, found func(hit)) {
	const few = 256
	for start := s.start; start < s.end; start += few {
		end := min(start+few, s.end)
		r.listEnds = resized(r.listEnds, int(end-start))
		r.listed = r.indexes[group].Matches(r.x[start:end], r.y[start:end], r.listEnds, r.listed[:0])
		first := int32(0)
		for j, i := range r.points[start:end] {
			for _, polygon := range r.listed[first:r.listEnds[j]] {
				if r.admits(i, polygon) {
					found(hit{i, polygon})
				}
			}
			first = r.listEnds[j]
		}
	}
}

// Owners is the index's Classify, among the polygons whose conditions each point meets.
func (r *Rows) Owners(x, y []float64, owners []int32) {
	prefer := func(h hit) { owners[h.point] = r.preferred(owners[h.point], h.polygon) }
	if len(r.keys) == 0 && len(r.indexes) == 1 && r.indexes[0] != nil {
		r.classifyInPlace(x, y, owners, prefer)
	} else {
		r.classifyBucketed(x, y, owners, prefer)
	}
}

// classifyInPlace is classifyBucketed for when all the points are in one group.
func (r *Rows) classifyInPlace(x, y []float64, owners []int32, found func(hit)) {
	r.indexes[0].Classify(x, y, index.Answers{Owner: owners})
	r.points, r.x, r.y = r.points[:0], r.x[:0], r.y[:0]
	for i, owner := range owners {
		if owner >= 0 && !r.admits(int32(i), owner) {
			owners[i], r.points, r.x, r.y = index.None, append(r.points, int32(i)), append(r.x, x[i]), append(r.y, y[i])
		}
	}
	r.findAll(0, span{0, int32(len(r.points))}, found)
}

// classifyBucketed gives each point the polygon that its group prefers. Only if that
// is out of range are the others needed, and found is given those.
func (r *Rows) classifyBucketed(x, y []float64, owners []int32, found func(hit)) {
	r.begin(x, y, owners, found)
	for group, s := range r.spans() {
		r.indexes[group].Classify(r.x[s.start:s.end], r.y[s.start:s.end], index.Answers{Owner: r.owners[s.start:s.end]})
		again := span{s.start, s.start}
		for at := s.start; at < s.end; at++ {
			if i, owner := r.points[at], r.owners[at]; len(r.ranges) == 0 || owner < 0 || r.admits(i, owner) {
				owners[i] = owner
			} else {
				r.points[again.end], r.x[again.end], r.y[again.end] = i, x[i], y[i]
				again.end++
			}
		}
		r.findAll(group, again, found)
	}
}

func (r *Rows) preferred(owner, polygon int32) int32 {
	if owner < 0 || r.layer.Index.Rank(polygon) < r.layer.Index.Rank(owner) {
		return polygon
	}
	return owner
}

// Matches is the index's Matches, among the polygons whose conditions each point meets.
// It overwrites polygons.
func (r *Rows) Matches(x, y []float64, ends, polygons []int32) []int32 {
	r.hits = r.hits[:0]
	keep := func(h hit) { r.hits = append(r.hits, h) }
	r.begin(x, y, ends, keep)
	for group, s := range r.spans() {
		r.findAll(group, s, keep)
	}
	clear(ends)
	for _, h := range r.hits {
		ends[h.point]++
	}
	total := int32(0)
	for i, count := range ends {
		ends[i], total = total, total+count
	}
	polygons = resized(polygons, len(r.hits))
	for _, h := range r.hits {
		polygons[ends[h.point]] = h.polygon
		ends[h.point]++
	}
	return polygons
}

// Locations gives each point's place in the polygon that would own it if boundaries were included.
func (r *Rows) Locations(x, y []float64, owners []int32, locations []index.Location) {
	r.asked.reset()
	for i, owner := range owners {
		switch point, group := int32(i), r.groups[i]; {
		case r.layer.Boundary == index.Include || owner == index.Invalid || group < 0:
			if owner >= 0 {
				r.asked.add(point, owner)
			}
		case r.indexes[group] == nil:
			r.askMembers(point)
		default:
			for _, c := range r.indexes[group].Explain(x[i], y[i]) {
				if c.Location != index.Exterior && r.admits(point, int32(c.Polygon)) {
					r.asked.add(point, int32(c.Polygon))
					break
				}
			}
		}
	}
	clear(locations)
	last := hit{point: -1} // the preferred so far of those that touch a point
	for k, location := range r.asked.answer(r.layer.Index, x, y) {
		h := hit{r.asked.pairs[k].Point, r.asked.pairs[k].Polygon}
		if location != index.Exterior && (h.point != last.point || r.preferred(last.polygon, h.polygon) == h.polygon) {
			locations[h.point], last = location, h
		}
	}
}

// Adopt is that of index.Nearest, among the polygons whose conditions each point meets.
func (r *Rows) Adopt(x, y []float64, owners []int32, distances []float64) {
	r.bucket(x, y, owners)
	r.distances = resized(r.distances, len(r.points))
	adopt := func(i, polygon int32, distance float64) {
		if owners[i] = polygon; polygon >= 0 && distances != nil {
			distances[i] = distance
		}
	}
	for at := range r.owners {
		r.owners[at] = index.None
	}
	for group, s := range r.spans() {
		search, _ := r.search(group)
		search.Adopt(r.x[s.start:s.end], r.y[s.start:s.end], r.owners[s.start:s.end], r.distances[s.start:s.end])
	}
	for at, i := range r.points {
		if nearest := r.owners[at]; nearest < 0 || r.admits(i, nearest) {
			adopt(i, nearest, r.distances[at])
		} else {
			r.loose = append(r.loose, i)
		}
	}
	var point int32
	var members []int32 // nil if the search covers no others
	accept := func(polygon int32) bool {
		return (members == nil || slices.Contains(members, polygon)) && r.admits(point, polygon)
	}
	for _, point = range r.loose {
		if members = r.members(r.groups[point]); len(members) == 0 {
			continue
		}
		search, shared := r.search(r.groups[point])
		if !shared {
			members = nil
		}
		nearest, distance := search.FindAmong(x[point], y[point], accept)
		adopt(point, nearest, distance)
	}
}
