package crs

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// Survey watches the points of one whole run for signs that they do not line up
// with the polygons. Its verdict depends on which points it was shown, and not on
// their order or grouping. The zero value is ready, and it is safe for concurrent use.
type Survey struct {
	impossible atomic.Int64
	last       atomic.Pointer[sample]

	mu      sync.Mutex
	samples []*sample // one for each kind of points, sorted by it
}

const (
	// A run needs no more watching, which then costs nothing, once it has so
	// many points in the polygons' extent, or so many that are telling: they
	// would not be there with x and y exchanged. Both counts only rise, so
	// whether they are reached does not depend on the order of the points.
	enoughHits    = 1_000_000
	enoughTelling = 10_000

	maxPlaces = 2048
)

// sample holds the places whose hash starts with level zero bits. The level is
// the lowest that leaves at most maxPlaces, whatever order they came in.
type sample struct {
	alignment *Alignment
	credit    atomic.Int64 // towards enoughHits
	level     atomic.Int32
	accuracy  atomic.Uint64 // the worst of any datum shift, as bits, which order as the metres do

	mu   sync.Mutex
	rows map[place]int64
}

type place struct{ x, y float64 }

// hash multiplies twice, since round numbers differ only in their highest bits.
func (p place) hash() uint64 {
	const odd = 0x9e3779b97f4a7c15
	x, y := math.Float64bits(p.x), math.Float64bits(p.y)
	return ((x^x>>32)*odd + (y ^ y>>32)) * odd
}

// Impossible returns the number of points made null by a longitude beyond ±360° or a latitude beyond ±90°.
func (s *Survey) Impossible() int64 { return s.impossible.Load() }

// Check is called after the last point. It fails if the bulk of the points do
// not line up with the polygons, and the coordinates themselves suggest why.
func (s *Survey) Check() error {
	for _, sample := range s.all() {
		if fault, _ := sample.judge(); fault != nil {
			return fault
		}
	}
	return nil
}

// Notes is called after the last point. It returns what the user should know
// about a run that passes Check.
func (s *Survey) Notes() (notes []error) {
	for _, sample := range s.all() {
		_, doubt := sample.judge()
		for _, note := range []error{doubt, sample.alignment.caveat(math.Float64frombits(sample.accuracy.Load()))} {
			if note != nil && !slices.ContainsFunc(notes, func(old error) bool { return old.Error() == note.Error() }) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func (s *Survey) all() []*sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.samples)
}

func (s *Survey) sampleFor(a *Alignment) *sample {
	if last := s.last.Load(); last != nil && last.alignment.kind == a.kind {
		return last
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i, found := slices.BinarySearchFunc(s.samples, a.kind, func(s *sample, kind string) int { return cmp.Compare(s.alignment.kind, kind) })
	if !found {
		s.samples = slices.Insert(s.samples, i, &sample{alignment: a, rows: map[place]int64{}})
	}
	s.last.Store(s.samples[i])
	return s.samples[i]
}

func (s *sample) settled() bool { return s.credit.Load() >= enoughHits }

func (s *sample) shifted(accuracy float64) {
	for bits := math.Float64bits(accuracy); ; {
		if old := s.accuracy.Load(); old >= bits || s.accuracy.CompareAndSwap(old, bits) {
			return
		}
	}
}

func (s *sample) observe(x, y []float64) {
	for i := 0; i < len(x) && !s.settled(); i += blockSize {
		j := min(i+blockSize, len(x))
		s.keep(x[i:j], y[i:j])
		s.credit.Add(s.alignment.credit(x[i:j], y[i:j]))
	}
}

// placeholder reports whether a point is like 0,0 or -999,-999, by which tables say "unknown".
func placeholder(x, y float64) bool { return x == y && (x <= 1 || x > 90) }

// keep adds to the sample from a block of points.
func (s *sample) keep(x, y []float64) {
	locked := false
	limit := s.limit()
	for i := range x {
		p := place{x[i] + 0, y[i] + 0} // A map takes -0 for 0, so the hash must too.
		if p.hash() >= limit || placeholder(p.x, p.y) || !finite(p.x, p.y) {
			continue
		}
		if !locked {
			s.mu.Lock()
			locked = true
		}
		if p.hash() < s.limit() {
			s.rows[p]++
		}
		for len(s.rows) > maxPlaces {
			s.level.Add(1)
			maps.DeleteFunc(s.rows, func(p place, _ int64) bool { return p.hash() >= s.limit() })
		}
	}
	if locked {
		s.mu.Unlock()
	}
}

// limit is above the hashes of the places that belong in the sample.
func (s *sample) limit() uint64 { return math.MaxUint64 >> s.level.Load() }

var scratches = sync.Pool{New: func() any { return new([4]scratch) }}

// credit returns what a block of points adds towards enoughHits.
func (a *Alignment) credit(x, y []float64) (credit int64) {
	buf := scratches.Get().(*[4]scratch)
	defer scratches.Put(buf)
	var swappedX, swappedY []float64
	alignedX, alignedY := a.Apply(x, y, buf[0][:], buf[1][:], nil)
	for i := range x {
		if !a.extent.holds(alignedX[i], alignedY[i]) || placeholder(x[i], y[i]) || a.vast && likeDegrees(x[i], y[i]) {
			continue
		}
		if swappedX == nil {
			swappedX, swappedY = a.Apply(y, x, buf[2][:], buf[3][:], nil)
		}
		if a.extent.holds(swappedX[i], swappedY[i]) {
			credit++
		} else {
			credit += enoughHits / enoughTelling
		}
	}
	return credit
}

// judge returns why the run must fail, or else what is doubtful about it, or neither.
func (s *sample) judge() (fault, doubt error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.alignment; a.astray != nil && s.credit.Load() > 0 {
		return a.refusal(a.astray), nil
	}
	if s.settled() || len(s.rows) == 0 || s.alignment.extent.empty() {
		return nil, nil
	}
	return newEvidence(s.alignment, s.rows, s.credit.Load() > 0).judge()
}
