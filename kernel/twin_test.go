package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// lengths lie around the vector widths and the prefetch distance.
var lengths = []int{0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 64, 250}

func eachImplementation(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	defer func(before implementation) { active = before }(active)
	for _, name := range Available() {
		if err := Use(name); err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) { check(t, rand.New(rand.NewPCG(3, 4))) })
	}
}

func fill[T any](t *testing.T, n int, next func() T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = next()
	}
	return guarded(t, s)
}

// awkward returns a finite value that often ties with others, overflows or underflows.
func awkward(r *rand.Rand) float64 {
	switch r.IntN(40) {
	case 0:
		return math.Copysign(0, -1)
	case 1:
		return math.Ldexp(r.Float64()-0.5, r.IntN(2098)-1074)
	case 2, 3, 4, 5, 6, 7, 8, 9:
		return float64(r.IntN(5) - 2)
	}
	return r.NormFloat64()
}

func TestCrossingKernelsAgreeWithTheirTwin(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		value, mask := func() float64 { return awkward(r) }, func() uint8 { return uint8(r.Uint32()) }
		tried, differ := 0, 0
		for _, n := range slices.Repeat(lengths, 5) {
			const starts = 20
			v := Vertices{fill(t, starts+Padding, value), fill(t, starts+Padding, value)}
			chains := fill(t, n, func() Chain {
				lanes := mask() >> r.IntN(8)
				return Chain{r.Uint32N(starts), lanes, mask() & lanes, mask() & lanes, int8(mask())}
			})
			x, y, got := fill(t, n, value), fill(t, n, value), guarded(t, make([]int32, n))
			v.findMasks(chains, x, y, got)
			found := slices.Clone(got)
			done, _ := countAll(chains, got)
			for i, c := range chains {
				winding, want := c.count(masks(found[i])), c.count(v.masksGo(c, x[i], y[i]))
				if i < done && got[i] != winding {
					t.Fatalf("%+v with the masks %x counts %d, want %d", c, found[i], got[i], winding)
				}
				// Only AVX2's filter may differ in how near it lets a point be.
				if tried++; winding != want && winding != unsure && want != unsure {
					t.Fatalf("%+v about (%v, %v): got %d, want %d", c, x[i], y[i], winding, want)
				} else if winding != want {
					differ++
				}
			}
			v.Windings(chains, x, y, got)
			for i, c := range chains {
				if exact := v.crossExact(c, x[i], y[i]); got[i] != exact {
					t.Fatalf("Windings: %+v about (%v, %v): got %d, want %d", c, x[i], y[i], got[i], exact)
				}
			}
		}
		if differ > tried/100 || differ > 0 && active != avx2 {
			t.Errorf("the filters differ on %d of %d chains", differ, tried)
		}
	})
}

func TestAChainPastTheVerticesIsNotLoaded(t *testing.T) {
	eachImplementation(t, func(t *testing.T, _ *rand.Rand) {
		v := Vertices{guarded(t, make([]float64, 9)), guarded(t, make([]float64, 9))}
		defer func() {
			if recover() == nil {
				t.Error("no bounds check failed")
			}
		}()
		v.Windings([]Chain{{Start: 1, Lanes: 1}}, []float64{5}, []float64{5}, []int32{0})
	})
}

func TestLookupAgreesWithFixed(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		value := func() float64 {
			if r.IntN(8) == 0 {
				// The last are halfway between two fixed-point values.
				return []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64, 0x1p-21, 0x3p-21}[r.IntN(7)]
			}
			return awkward(r)
		}
		g := Grid{Axis{-1, 1 << 20, 5<<CellBits - 1}, Axis{-2, 1234567.8, 7<<CellBits - 1}, Words(fill(t, 5*7, r.Int32))}
		for _, n := range lengths {
			x, y := fill(t, n, value), fill(t, n, value)
			u, v, words := guarded(t, make([]uint32, n)), guarded(t, make([]uint32, n)), guarded(t, make([]Word, n))
			g.Lookup(x, y, u, v, words)
			for i, word := range words {
				if math.IsNaN(x[i]-x[i]) || math.IsNaN(y[i]-y[i]) {
					if word != NotFinite {
						t.Fatalf("(%v, %v) has the word %d", x[i], y[i], word)
					}
					continue
				}
				wantU := uint32(min(max(math.RoundToEven((x[i]+1)*(1<<20)), 0), float64(g.X.Last)))
				if u[i] != wantU || u[i] != g.X.Fixed(x[i]) || v[i] != g.Y.Fixed(y[i]) || word != g.Words[v[i]>>CellBits*5+u[i]>>CellBits] {
					t.Fatalf("(%v, %v) gave %d, %d and the word %d", x[i], y[i], u[i], v[i], word)
				}
			}
		}
	})
}

func TestAStackAgreesWithItsGrids(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		value := func() float64 {
			if r.IntN(8) == 0 {
				return []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64, 0x1p-21}[r.IntN(6)]
			}
			return awkward(r)
		}
		s := Stack{guarded(t, []Plane{
			{Axis{-1, 1 << 20, 5<<CellBits - 1}, Axis{-2, 1234567.8, 7<<CellBits - 1}, 0},
			{Axis{Scale: 1}, Axis{Scale: 1}, 35},
			{Axis{-3, 7654321.9, 9<<CellBits - 1}, Axis{0, 1 << 18, 4<<CellBits - 1}, 36},
		}), Words(fill(t, 35+1+36, r.Int32))}
		for _, n := range lengths {
			planes, x, y := fill(t, n, func() int32 { return r.Int32N(5) - 2 }), fill(t, n, value), fill(t, n, value)
			u, v, words := guarded(t, make([]uint32, n)), guarded(t, make([]uint32, n)), guarded(t, make([]Word, n))
			s.Lookup(planes, x, y, u, v, words)
			for i, plane := range planes {
				wantU, wantV, want, grid := []uint32{0}, []uint32{0}, []Word{0}, s.Grid(int(max(plane, 0)))
				grid.lookupGo(x[i:i+1], y[i:i+1], wantU, wantV, want)
				if finite := Finite(x[i], y[i]); finite && plane < 0 {
					want[0] = Word(plane)
				} else if finite && (u[i] != wantU[0] || v[i] != wantV[0]) {
					t.Fatalf("(%v, %v) in plane %d is at %d, %d; want %d, %d", x[i], y[i], plane, u[i], v[i], wantU, wantV)
				}
				if words[i] != want[0] {
					t.Fatalf("(%v, %v) in plane %d has the word %d, want %d", x[i], y[i], plane, words[i], want)
				}
			}
		}
	})
}

func TestBoundsAndFixAllAgreeWithTheirTwins(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		value, axis := func() float64 { return awkward(r) }, Axis{-1, 1234567.8, 5<<CellBits - 1}
		for _, n := range slices.Repeat(append(lengths, 2, 5, 6), 5) {
			x, y, fixed := fill(t, n, value), fill(t, n, value), guarded(t, make([]uint32, n))
			var got, want [4]float64
			got[0], got[1], got[2], got[3] = Bounds(x, y)
			if want[0], want[1], want[2], want[3] = boundsGo(x, y); got != want {
				t.Fatalf("Bounds(%v, %v) = %v, want %v", x, y, got, want)
			}
			axis.FixAll(x, fixed)
			for i := range x {
				if fixed[i] != axis.Fixed(x[i]) {
					t.Fatalf("FixAll gave %d for %v, want %d", fixed[i], x[i], axis.Fixed(x[i]))
				}
			}
		}
	})
}

func TestWithinAndSiftAgreeWithTheirTwins(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		for n := range 65 {
			p := Points{N: n}
			for i := range p.X {
				p.X[i], p.Y[i] = awkward(r), awkward(r)
			}
			boxes := fill(t, r.IntN(5), func() Box { return Box{awkward(r) - 1, awkward(r) - 1, awkward(r) + 1, awkward(r) + 1} })
			got, want := fill(t, len(boxes), r.Uint64), make([]uint64, len(boxes))
			p.Within(boxes, got)
			if p.withinGo(boxes, want); !slices.Equal(got, want) {
				t.Fatalf("Within, of %d points: got %x, want %x", n, got, want)
			}

			narrow := func() float32 { return float32(awkward(r)) }
			spans := fill(t, n%(MaxSpans+1), func() (s Spans) {
				for j := range s.Left {
					s.Left[j], s.Right[j], s.From[j], s.To[j] = narrow(), narrow(), narrow(), narrow()
				}
				return s
			})
			x, y := narrow(), narrow()
			near, up, down := Sift(spans, x, y)
			if wantNear, wantUp, wantDown := siftGo(spans, x, y); near != wantNear || up != wantUp || down != wantDown {
				t.Fatalf("Sift: got %x, %x, %x; want %x, %x, %x", near, up, down, wantNear, wantUp, wantDown)
			}
		}
	})
}

func TestSquaresAgreeWithTheirTwin(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		value := func() float32 { return float32(r.NormFloat64()) }
		for _, n := range lengths[1:] {
			segments := fill(t, n, func() (s Segments) {
				for j := range s.X {
					s.X[j], s.Y[j], s.DX[j], s.DY[j], s.Half[j] = value(), value(), value(), value(), r.Float32()
				}
				return s
			})
			x, y, got, want := value(), value(), guarded(t, make([]Square, 8*n)), make([]Square, 8*n)
			least := Squares(segments, x, y, got)
			if measureGo(segments, x, y, want) != least || least != slices.Min(want) || !slices.Equal(got, want) {
				t.Fatalf("got %v, of which the least is %v; want %v", got, least, want)
			}
		}
	})
}

func TestBelowAndAbove(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range lengths {
			words := fill(t, n, func() int32 { return r.Int32N(9) - 6 })
			for _, limit := range []int32{-7, -2, 5} {
				var wantBelow []int32
				wantAbove := make([]byte, (n+7)/8)
				for i, word := range words {
					if word < limit {
						wantBelow = append(wantBelow, int32(i))
					}
					if word > limit {
						wantAbove[i/8] |= 1 << (i % 8)
					}
				}
				if got := Below(words, limit, guarded(t, make([]int32, n))); !slices.Equal(got, wantBelow) {
					t.Errorf("Below(%v, %d) = %v", words, limit, got)
				}
				got := fill(t, len(wantAbove), func() byte { return 0xaa })
				if Above(words, limit, got); !slices.Equal(got, wantAbove) {
					t.Errorf("Above(%v, %d) = %08b", words, limit, got)
				}
			}
		}
	})
}

func TestSideAgreesWithRationals(t *testing.T) {
	minus := func(a, b float64) *big.Rat {
		return new(big.Rat).Sub(new(big.Rat).SetFloat64(a), new(big.Rat).SetFloat64(b))
	}
	r := rand.New(rand.NewPCG(5, 6))
	rounds := 20_000
	if testing.Short() {
		rounds = 500
	}
	for range rounds {
		// Every stage has its own range of magnitudes.
		scale := math.Ldexp(1, []int{0, 0, 0, 0, 0, 0, 440, -440, 510, -530, -1060}[r.IntN(11)])
		value := func() float64 { return min(max(awkward(r)*scale, -1e307), 1e307) }
		ax, ay, bx, by, along := value(), value(), value(), value(), []float64{0.5, 2, r.Float64()}[r.IntN(3)]
		px, py := ax+(bx-ax)*along, ay+(by-ay)*along
		l, rt := minus(ax, px), minus(ay, py)
		want := l.Mul(l, minus(by, py)).Cmp(rt.Mul(rt, minus(bx, px)))
		if got := side(ax, ay, bx, by, px, py); got != want {
			t.Fatalf("side(%x, %x, %x, %x, %x, %x) = %d, want %d", ax, ay, bx, by, px, py, got, want)
		}
	}
}

func TestUseRefusesAnUnknownKernel(t *testing.T) {
	if err := Use("sse"); err == nil {
		t.Error("no error")
	}
}

func TestDescend(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		grids := Words(fill(t, 2048, r.Int32))
		for _, n := range lengths {
			u, v, words := fill(t, n, r.Uint32), fill(t, n, r.Uint32), guarded(t, make([]Word, n))
			var pending, wantPending []int32
			var wantWords []Word
			wantLeaves := []int32{-7}
			for i := range int32(n) {
				offset, bits, shift := 16*r.IntN(64), 2+r.UintN(4), r.UintN(20)
				words[i] = []Word{Finer(offset, bits, shift), Finer(offset, bits, shift), firstLeaf, NotFinite - 1, NotFinite, 0, math.MaxInt32}[r.IntN(7)]
				if wantWords = append(wantWords, words[i]); r.IntN(4) == 0 {
					continue
				}
				if pending = append(pending, i); words[i] < firstLeaf {
					side := uint32(1) << bits
					wantWords[i], wantPending = grids[offset+int(v[i]>>shift%side*side+u[i]>>shift%side)], append(wantPending, i)
				} else if words[i] < NotFinite {
					wantLeaves = append(wantLeaves, i)
				}
			}
			leaves := fill(t, 1+len(pending), func() int32 { return -7 })[:1]
			pending, leaves = Descend(grids, u, v, words, guarded(t, pending), leaves, guarded(t, make([]uint32, len(pending))))
			if !slices.Equal(words, wantWords) || !slices.Equal(pending, wantPending) || !slices.Equal(leaves, wantLeaves) {
				t.Errorf("%d points: got %v, %v, %v; want %v, %v, %v", n, words, pending, leaves, wantWords, wantPending, wantLeaves)
			}
		}
	})
}

func TestATrialFollowsEachTest(t *testing.T) {
	eachImplementation(t, func(t *testing.T, r *rand.Rand) {
		// One upward edge at x = 0, so a point counts 1 to the left of it and is on it at 0.
		v := Vertices{make([]float64, 2+Padding), append([]float64{-1, 1}, make([]float64, Padding)...)}
		small := func() int32 { return r.Int32N(5) - 2 }
		tests := fill(t, 50, func() Test {
			return Test{Chain{Lanes: 1, Backdrop: int8(small())}, Hit(r.Uint32N(uint32(2 * Marked))).With(Rule(r.IntN(4))), []Word{Leaf(r.IntN(50)), Outside, 7}[r.IntN(3)]}
		})
		for _, n := range append(lengths, 700) {
			words := fill(t, n, func() Word { return []Word{Leaf(r.IntN(len(tests))), AskSlabs}[r.IntN(20)/19] })
			x, y, carries := fill(t, n, func() float64 { return float64(2*r.IntN(2) - 1) }), guarded(t, make([]float64, n)), fill(t, n, small)
			wantWords, wantCarries := slices.Clone(words), slices.Clone(carries)
			var points, wantLeft, wantAsking, left, asking []int32
			for i := range int32(n) {
				if r.IntN(4) == 0 {
					continue
				}
				if points = append(points, i); words[i] == AskSlabs {
					wantAsking = append(wantAsking, i)
					continue
				}
				test := tests[words[i].Test()]
				winding := carries[i] + int32(test.Backdrop) + bit(x[i] < 0)
				wantWords[i], wantCarries[i] = test.Miss, 0
				switch rule := test.Hit.Rule(); {
				case rule == CarryOn:
					wantCarries[i] = winding
				case winding%2 != 0 || rule == NonZero && winding != 0:
					wantWords[i] = Word(test.Hit % Marked)
				}
				if wantWords[i] < Outside {
					wantLeft = append(wantLeft, i)
				}
			}
			trial := &guarded(t, make([]Trial, 1))[0]
			for points = guarded(t, points); len(points) > 0; {
				if points, asking = trial.Load(tests, points, x, y, words, carries, asking); trial.Run(&v) {
					t.Fatalf("%d points: one is said to be on the edge", n)
				}
				left = trial.Store(words, carries, left)
			}
			if !slices.Equal(left, wantLeft) || !slices.Equal(asking, wantAsking) || !slices.Equal(words, wantWords) || !slices.Equal(carries, wantCarries) {
				t.Fatalf("%d points: got %v, %v, %v, %v; want %v, %v, %v, %v", n, left, asking, words, carries, wantLeft, wantAsking, wantWords, wantCarries)
			}
			if trial.N > 0 {
				if trial.X[r.IntN(trial.N)] = 0; !trial.Run(&v) {
					t.Fatalf("%d points: one on the edge was not reported", n)
				}
			}
		}
	})
}
