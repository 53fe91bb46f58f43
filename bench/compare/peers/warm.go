package main

import (
	"math"
	"runtime"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/kernel"
)

var distributions = [2]string{"uniform", "near"}

// standing is one contender's nanoseconds a point, by distribution and set.
type standing struct {
	name string
	ns   [2][]float64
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

// warm compares GEOS with the slabs alone and with cells at full size, on one core.
func warm(sets []set) table {
	standings := []standing{{name: "GEOS"}, {name: "slabs alone"}}
	for _, name := range kernel.Available() {
		standings = append(standings, standing{name: "cells, " + name})
	}
	header, edges := []string{"ns a point, uniform / near"}, []string{"edges"}
	for _, s := range sets {
		p := s.load()
		header, edges = append(header, s.name), append(edges, count(p.Edges()))
		g, cells := newGEOS(p), newOurs(p, 1).prepared()
		classifiers := []classifier{g.classify, newSlabs(p)}
		for _, name := range kernel.Available() {
			classifiers = append(classifiers, cells.withKernel(name))
		}
		for d, distribution := range distributions {
			all := usual(p, distribution)
			agree(s.name, all, g.classify(all.x, all.y), classifiers[1:]...)
			var contenders []func()
			for _, classify := range classifiers {
				contenders = append(contenders, classify.on(all))
			}
			for i, ns := range race(*rounds, contenders...) {
				standings[i].ns[d] = append(standings[i].ns[d], ns/all.count())
			}
		}
		g.close()
	}

	t := table{append(header, "× GEOS, mean", "× GEOS, least"), append(edges, "", "")}
	for _, s := range standings {
		row := []string{s.name}
		for i := range sets {
			row = append(row, both(s.ns[0][i], s.ns[1][i]))
		}
		uniform, leastUniform := s.lead(standings[0], 0)
		near, leastNear := s.lead(standings[0], 1)
		t = append(t, append(row, "**"+both(uniform, near)+"**", both(leastUniform, leastNear)))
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
