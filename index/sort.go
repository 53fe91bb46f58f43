package index

import "slices"

// event is a height at which a chain begins or ends.
type event struct {
	height float64
	chain  int
}

// sorter sorts events by height, reusing its buffers. Sorting by comparisons alone
// would be two thirds of the time of cutting slabs, which small jobs wait for.
type sorter struct {
	dealt []event
	ends  []int32
}

// sort deals the events into as many buckets of equal height, and sorts within each.
func (s *sorter) sort(events []event) {
	n, lo, hi := len(events), events[0].height, events[0].height
	for _, e := range events {
		lo, hi = min(lo, e.height), max(hi, e.height)
	}
	bucket := func(e event) int { return int(fraction(lo, e.height, lo, hi) * float64(n-1)) }
	s.dealt, s.ends = append(s.dealt[:0], events...), resize(s.ends, n+1)
	clear(s.ends)
	for _, e := range events {
		s.ends[bucket(e)+1]++
	}
	for i := range n {
		s.ends[i+1] += s.ends[i]
	}
	for _, e := range s.dealt {
		end := &s.ends[bucket(e)]
		events[*end] = e
		*end++
	}
	start := int32(0)
	for _, end := range s.ends[:n] {
		if end-start > 1 {
			slices.SortFunc(events[start:end], func(a, b event) int { return int(bit(a.height > b.height) - bit(a.height < b.height)) })
		}
		start = end
	}
}
