package kernel

// A Test is one chain of a leaf, and where its result leads. The tests of one
// part add up to its winding number, and the last of them decides: a point
// inside is owned by the part's polygon, and any other goes on to Miss.
type Test struct {
	Chain
	Hit  Hit
	Miss Word // the next test, or the owner when no listed part holds the point
}

// Hit is a test's polygon, the bit Marked, and a Rule in the top two bits.
type Hit uint32

// Marked is a bit that the kernel ignores. Every polygon is less.
const Marked Hit = 1 << 28

const ruleAt = 30

// Polygon returns the owner of a point that the test's part holds.
func (h Hit) Polygon() int32 { return int32(h & (Marked - 1)) }

// Rule returns the rule, which is CarryOn until With gives another.
func (h Hit) Rule() Rule { return Rule(h >> ruleAt) }

// With returns the hit with a rule.
func (h Hit) With(r Rule) Hit { return h | Hit(r)<<ruleAt }

// Rule says what a test makes of its part's winding number.
type Rule uint32

// The rules.
const (
	CarryOn Rule = iota // not the part's last test
	EvenOdd
	NonZero
	// SharedBorder is EvenOdd for edges that also bound the polygon in Miss, which
	// lies on their other side. One test then serves both neighbours.
	SharedBorder
)

// InteriorBits returns the bits of a winding number that mean interior.
func (r Rule) InteriorBits() int32 { return interiorBits[r%4] }

var interiorBits = [4]int32{CarryOn: 0, EvenOdd: 1, NonZero: -1, SharedBorder: 1}

// trialSize is how many tests are run together: enough for their cache misses to
// overlap, and few enough to stay in the nearest cache.
const trialSize = 256

// Trial is N points, each with the next test of its leaf. It is loaded, run and then stored.
type Trial struct {
	Chains   [trialSize]Chain
	X, Y     [trialSize]float64
	Points   [trialSize]int32
	Hits     [trialSize]Hit
	Misses   [trialSize]Word
	Carries  [trialSize]int32 // the winding numbers of the part's earlier tests; once run, of those too that did not decide
	Windings [trialSize]int32 // the chains' own, or OnEdge, for which Next and Carries are anything
	Next     [trialSize]Word
	N        int
}

// Load takes some of the points, which are positions in x, y, words and carries, and returns
// the rest. Each one's word is a leaf of tests, or else AskSlabs, and then it is added to asking.
func (t *Trial) Load(tests []Test, points []int32, x, y []float64, words []Word, carries, asking []int32) (_, _ []int32) {
	x, y, carries = x[:len(words)], y[:len(words)], carries[:len(words)]
	for t.N = 0; ; points = points[1:] {
		if points = points[t.load(tests, points, x, y, words, carries):]; t.N == trialSize || len(points) == 0 {
			return points, asking
		}
		if words[points[0]] != AskSlabs {
			panic("kernel: a word is no leaf of the tests")
		}
		asking = append(asking, points[0])
	}
}

// loadGo adds points until the trial is full or one's word is no leaf, and counts them.
func (t *Trial) loadGo(tests []Test, points []int32, x, y []float64, words []Word, carries []int32) (done int) {
	first, j := t.N, t.N
	for _, i := range points[:min(len(points), trialSize-first)] {
		offset := words[i].Test()
		if int(offset) >= len(tests) {
			break
		}
		t.Points[uint8(j)], t.X[uint8(j)], t.Y[uint8(j)], t.Carries[uint8(j)], t.Next[uint8(j)] = i, x[i], y[i], carries[i], Word(offset)
		j++
	}
	// In a loop of their own, many more cache misses overlap.
	for k, offset := range t.Next[first:j] {
		test, k := &tests[offset], uint8(first+k)
		t.Chains[k], t.Hits[k], t.Misses[k] = test.Chain, test.Hit, test.Miss
	}
	t.N = j
	return j - first
}

// Run finds where each test leads, and reports whether any point is OnEdge.
func (t *Trial) Run(v *Vertices) (anyOnEdge bool) {
	v.Windings(t.Chains[:t.N], t.X[:], t.Y[:], t.Windings[:])
	done, anyOnEdge := t.decide()
	for j := done; j < t.N; j++ {
		winding, interior, miss := t.Windings[j]+t.Carries[j], t.Hits[j].Rule().InteriorBits(), t.Misses[j]
		// Masks, as branches on the results are mispredicted.
		t.Carries[j] = winding & -bit(interior == 0)
		t.Next[j] = miss ^ (miss^Word(t.Hits[j].Polygon()))&Word(-bit(winding&interior != 0))
		anyOnEdge = anyOnEdge || t.Windings[j] == OnEdge
	}
	return anyOnEdge
}

// Store gives the points their new words and carries, and appends to left those that are undecided.
func (t *Trial) Store(words []Word, carries, left []int32) []int32 {
	carries = carries[:len(words)]
	for j, i := range t.Points[:t.N] {
		words[i], carries[i] = t.Next[j], t.Carries[j]
	}
	// The windings have served, so they make room.
	undecided := Below(t.Next[:t.N], NotFinite, t.Windings[:])
	for k, j := range undecided {
		undecided[k] = t.Points[uint8(j)]
	}
	return append(left, undecided...)
}
