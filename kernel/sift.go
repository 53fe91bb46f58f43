package kernel

// Spans describes eight chains well enough to spare most of them a test. Its
// numbers may be rounded, if the point's are rounded by the same monotone function.
type Spans struct {
	Left, Right [8]float32 // a chain's extent in x
	From, To    [8]float32 // the heights of its first and last vertices
	Chains      [8]uint32  // for the caller
}

// MaxSpans is the most Spans that Sift takes.
const MaxSpans = 8

// Sift returns a bit for each chain. Those that are near must be tested. A chain
// wholly left of the point misses its ray, and one wholly right of it crosses as
// the line between its ends does: +1 for each in up, and -1 for each in down.
func Sift(spans []Spans, x, y float32) (near, up, down uint64) {
	return sift(spans[:len(spans):min(cap(spans), MaxSpans)], x, y)
}

func siftGo(spans []Spans, x, y float32) (near, up, down uint64) {
	for i := len(spans) - 1; i >= 0; i-- {
		s := &spans[i]
		for j := 7; j >= 0; j-- {
			from, to := s.From[j], s.To[j]
			passes := bit(s.Left[j] > x) & bit(from != y) & bit(to != y)
			near = near<<1 | uint64(bit(s.Right[j] >= x)&^passes)
			up, down = up<<1|uint64(passes&bit(from < y)), down<<1|uint64(passes&bit(to < y))
		}
	}
	return near, up, down
}
