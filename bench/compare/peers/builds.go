package main

import (
	"time"

	"github.com/polyslab/polyslab/index"
)

// fromScratch returns GEOS's and polyslab's nanoseconds to build and then query.
// GEOS has one core and polyslab has all.
func fromScratch(p *index.Polygons, given points, rounds int, call func(ours, []float64, []float64) []byte) (theirs, mine float64) {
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

// builds compares build plus query, from few uniform points to many.
func builds(sets []set) table {
	sizes := []int{1e3, 1e4, 1e5, 1e6, 1e7}
	t := table{{"× GEOS, by number of points"}}
	for _, n := range sizes {
		t[0] = append(t[0], count(scaled(n)))
	}
	t[0] = append(t[0], "GEOS's build, ms", "slabs, ms", "slabs and cells, ms")
	ratios := make([][]float64, len(sizes))
	for _, s := range sets {
		p, row := s.load(), []string{s.name}
		all := generate(p, "uniform", scaled(sizes[len(sizes)-1]))
		for i, n := range sizes {
			theirs, mine := fromScratch(p, all.first(scaled(n)), min(*rounds, 3), ours.classify)
			ratios[i], row = append(ratios[i], theirs/mine), append(row, figure(theirs/mine))
		}
		theirs, slabs := fromScratch(p, all.first(1), *rounds, ours.classify)
		cells := race(*rounds, func() { newOurs(p, 0).prepared() })[0]
		t = append(t, append(row, figure(theirs/1e6), figure(slabs/1e6), figure(cells/1e6)))
	}
	mean := []string{"**mean**"}
	for _, r := range ratios {
		mean = append(mean, "**"+figure(geometricMean(r))+"**")
	}
	return append(t, append(mean, "", "", ""))
}

// hardSets compares build plus query on as many points as GEOS does in ten
// seconds, up to 50 million. Among the discs polyslab finds the owners, and GEOS only any match.
func hardSets(sets []set) table {
	t := table{{"", "edges", "points", "GEOS, s", "polyslab, s", "× GEOS", "index, MB", "its limit, MB"}}
	for _, s := range sets {
		p, kinds, call := s.load(), []string{"uniform"}, ours.classify
		switch s.name {
		case "far-vertex": // its box is nearly all empty
			kinds = []string{"near", "vertex"}
		case "discs":
			call = ours.owners
		}
		g, bytes := newGEOS(p), size(p, newOurs(p, 0).prepared())
		for _, distribution := range kinds {
			trial, start := generate(p, distribution, 2000), time.Now()
			g.classify(trial.x, trial.y)
			n := scaled(int(min(trial.count()*10/time.Since(start).Seconds(), 50e6)))
			theirs, mine := fromScratch(p, generate(p, distribution, n), 1, call)
			t = append(t, append([]string{s.name + ", " + distribution, count(p.Edges()), count(n), figure(theirs / 1e9), figure(mine / 1e9), figure(theirs / mine)}, bytes...))
		}
		g.close()
	}
	return t
}
