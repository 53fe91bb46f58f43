package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/bench"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

var distributions = [2]string{"uniform", "near"}

// standing is one contender's nanoseconds a point, by distribution and set.
type standing struct {
	name  string
	ns    [2][]float64
	wrong int
}

// lead returns the geometric mean and the least of the ratios of a baseline's times to s's.
func (s standing) lead(baseline standing, distribution int) (mean, least float64) {
	var ratios []float64
	for i, ns := range s.ns[distribution] {
		ratios = append(ratios, baseline.ns[distribution][i]/ns)
	}
	return geometricMean(ratios), slices.Min(ratios)
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// queries compares everyone on one core, with indexes built.
func queries(sets []set) table {
	standings := []standing{{name: "GEOS"}, {name: "tidwall/geojson"}, {name: "S2"}, {name: "polyslab, slabs alone"}}
	for _, name := range kernel.Available() {
		standings = append(standings, standing{name: "polyslab, cells, " + name})
	}
	header, edges := []string{"ns a point, uniform / near"}, []string{"edges"}
	for _, s := range sets {
		p := s.load()
		header, edges = append(header, s.name), append(edges, count(p.Edges()))
		g, cells := newGEOS(p), newOurs(p, 1).prepared()
		classifiers := []classifier{g.classify, newTidwall(p), newS2(p), newSlabs(p)}
		for _, name := range kernel.Available() {
			classifiers = append(classifiers, cells.withKernel(name))
		}
		for d, distribution := range distributions {
			all := usual(p, distribution)
			want := g.classify(all.x, all.y)
			agree(s.name, all, want, classifiers[3:]...)
			// The slow Go libraries get a part of the points.
			given := slices.Repeat([]points{all}, len(classifiers))
			var contenders []func()
			for i, classify := range classifiers {
				if i == 1 || i == 2 {
					given[i] = all.first(len(all.x) / 80 * 8)
					standings[i].wrong += bench.Differences(classify(given[i].x, given[i].y), want)
				}
				contenders = append(contenders, classify.on(given[i]))
			}
			for i, ns := range race(*rounds, contenders...) {
				standings[i].ns[d] = append(standings[i].ns[d], ns/given[i].count())
			}
		}
		g.close()
	}

	t := table{append(header, "× GEOS, mean", "× GEOS, least", "answers unlike GEOS's"), append(edges, "", "", "")}
	for _, s := range standings {
		row := []string{s.name}
		for i := range sets {
			row = append(row, both(s.ns[0][i], s.ns[1][i]))
		}
		uniform, leastUniform := s.lead(standings[0], 0)
		near, leastNear := s.lead(standings[0], 1)
		t = append(t, append(row, "**"+both(uniform, near)+"**", both(leastUniform, leastNear), fmt.Sprint(s.wrong)))
	}
	if *page != "" {
		check(os.WriteFile(filepath.Join(filepath.Dir(*page), "performance.svg"), chart(standings), 0o666))
	}
	return t
}

// details compares polyslab's other calls, and merely reading the points, with its plain call.
func details(sets []set) table {
	t := table{{"uniform / near", "owner column, × the boolean's time", "1,024-row batches, × the time", "two workers, × the speed, 65,536 rows", "two workers, × the speed, one batch", "× the time of reading the points", "index, MB", "its limit, MB"}}
	for _, s := range sets {
		p := s.load()
		one, two := newOurs(p, 1).prepared(), newOurs(p, 2).prepared()
		var ns [2][]float64
		for d, distribution := range distributions {
			all := usual(p, distribution)
			whole := int64(len(all.x))
			ns[d] = race(3**rounds, inBatches(all, whole, one.Classify), inBatches(all, whole, one.Owners), inBatches(all, 1<<10, one.Classify),
				inBatches(all, 1<<16, one.Classify), inBatches(all, 1<<16, two.Classify), inBatches(all, whole, two.Classify), func() { read(all) })
		}
		ratio := func(a, b int) string { return both(ns[0][a]/ns[0][b], ns[1][a]/ns[1][b]) }
		t = append(t, append([]string{s.name, ratio(1, 0), ratio(2, 0), ratio(3, 4), ratio(0, 5), ratio(0, 6)}, size(p, one)...))
	}
	return t
}

// read brings every cache line of the points in from memory.
func read(p points) {
	var sum uint64
	for i := 0; i < len(p.x); i += 8 {
		sum += math.Float64bits(p.x[i]) ^ math.Float64bits(p.y[i])
	}
	runtime.KeepAlive(sum)
}

func size(p *index.Polygons, o ours) []string {
	return []string{figure(float64(o.Index().Bytes()) / 1e6), figure(float64(p.Edges())/1e4 + 4)}
}

// duel returns the nanoseconds a point of GEOS and polyslab, and their ratio.
func duel(name string, g *geos, o ours, p points) []string {
	agree(name, p, g.classify(p.x, p.y), o.classify, o.owners)
	ns := race(*rounds, classifier(g.classify).on(p), classifier(o.classify).on(p))
	return []string{name, figure(ns[0] / p.count()), figure(ns[1] / p.count()), figure(ns[0] / ns[1])}
}

var duelHeader = []string{"", "GEOS, ns a point", "polyslab, ns a point", "× GEOS"}

// realPoints times the pairs of the flag -real. A SET=grid or another distribution is generated.
func realPoints(folder string) table {
	t := table{duelHeader}
	for pair := range strings.FieldsFuncSeq(*pairs, func(r rune) bool { return r == ',' }) {
		name, source, _ := strings.Cut(pair, "=")
		p := named(files(folder), name).load()
		var given points
		if filepath.Ext(source) == "" {
			given = usual(p, source)
		} else {
			given = readPoints(p, source)
		}
		g := newGEOS(p)
		t = append(t, duel(name+", "+strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)), g, newOurs(p, 1).prepared(), given))
		g.close()
	}
	return t
}

func generatedSets(sets []set) table {
	t := table{duelHeader}
	for _, s := range sets {
		p := s.load()
		g, o := newGEOS(p), newOurs(p, 1).prepared()
		kinds := distributions[:]
		if s.name == "level" {
			kinds = append(kinds, "grid")
		}
		for _, distribution := range kinds {
			t = append(t, duel(s.name+", "+distribution, g, o, usual(p, distribution)))
		}
		g.close()
	}
	return t
}
