package main

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/polyslab/polyslab/index"
)

// fromScratch returns GEOS's and polyslab's nanoseconds to build and then query, on one core each.
func fromScratch(p *index.Polygons, given points, rounds int, call func(ours, []float64, []float64) []byte) (theirs, mine float64) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the collector's time counts too
	var want, got []byte
	ns := race(rounds,
		func() {
			g := newGEOS(p)
			want, tidy = g.classify(given.x, given.y), g.close
		},
		func() { got = call(newOurs(p, 0), given.x, given.y) })
	agree("from scratch", given, want, func(_, _ []float64) []byte { return got })
	return ns[0], ns[1]
}

// jobs compares the whole job, from few points to many. They come in batches of
// so many rows, with no total given, or if that is 0 in one call.
func jobs(sets []set, rows int) table {
	call := func(o ours, x, y []float64) (inside []byte) {
		for start, size := 0, cmp.Or(rows, len(x)); start < len(x); start += size {
			end := min(start+size, len(x))
			inside = append(inside, o.classify(x[start:end], y[start:end])[:(end-start+7)/8]...)
		}
		return inside
	}
	sizes := []int{1e3, 1e4, 1e5, 1e6, 1e7}
	t := table{{"× GEOS, uniform / clustered"}}
	for _, n := range sizes {
		t[0] = append(t[0], count(scaled(n)))
	}
	ratios := make([][2][]float64, len(sizes))
	for _, s := range sets {
		p, row := s.load(), []string{s.name}
		for d, distribution := range []string{"uniform", "clustered"} {
			all := generate(p, distribution, scaled(slices.Max(sizes)))
			for i, n := range sizes {
				theirs, mine := fromScratch(p, all.first(scaled(n)), min(*rounds, max(3e6/n, 1)), call)
				ratios[i][d] = append(ratios[i][d], theirs/mine)
			}
		}
		for _, r := range ratios {
			row = append(row, both(r[0][len(r[0])-1], r[1][len(r[1])-1]))
		}
		t = append(t, row)
	}
	mean := []string{"**mean**"}
	for _, r := range ratios {
		mean = append(mean, "**"+both(geometricMean(r[0]), geometricMean(r[1]))+"**")
	}
	return append(t, mean)
}

// hardSets compares the whole job on few points, and on up to as many as GEOS
// answers in two seconds. Among discs polyslab finds the owners, and GEOS only any match.
func hardSets(sets []set) table {
	t := table{{"× GEOS", "edges", "10 points", "1k", "5k", "100k", "2 s of points", "index, MB", "its limit, MB"}}
	for _, s := range sets {
		p, kinds, call := s.load(), []string{"uniform"}, ours.classify
		switch s.name {
		case "far-vertex": // its box is nearly all empty
			kinds = []string{"near", "vertex"}
		case "discs", "nested-discs", "shrinking-discs":
			call = ours.owners
		}
		g, bytes := newGEOS(p), size(p, newOurs(p, 0).prepared())
		for _, distribution := range kinds {
			trial, start := generate(p, distribution, scaled(500)), time.Now()
			g.classify(trial.x, trial.y)
			most := int(min(trial.count()*2/time.Since(start).Seconds(), 10e6))
			row := []string{s.name + ", " + distribution, count(p.Edges())}
			for _, n := range []int{10, 1e3, 5e3, 1e5, most} {
				if n > 3*most {
					row = append(row, "")
					continue
				}
				theirs, mine := fromScratch(p, generate(p, distribution, scaled(n)), 1, call)
				row = append(row, figure(theirs/mine))
			}
			t = append(t, append(row, bytes...))
		}
		g.close()
	}
	return t
}
