package tally

import (
	"sync"

	"github.com/polyslab/polyslab/internal/intern"
)

// table is the totals of some groups, in flat slices. Without keys, a group is an
// owner plus one, so that 0 is the unmatched points. With them, groups are numbered
// as they turn up.
type table struct {
	mu     sync.Mutex
	keys   intern.Table // the owner in four bytes, and then the values
	counts []int64
	totals []totals // by measure
}

const ownerBytes = 4

// totals is one measure, by group. A slice may stop short of the groups that it would have 0 for.
type totals struct {
	sums   sums
	absent []int64  // rows that were null or NaN; kept unless only the sum is wanted
	least  []uint64 // the complement of a rank, so that both extremes start at 0 and only grow
	most   []uint64
}

// grown returns s with zeros added up to a length.
func grown[T any](s []T, n int) []T { return append(s, make([]T, max(0, n-len(s)))...) }

func at[T any](s []T, group int32) (value T) {
	if int(group) < len(s) {
		return s[group]
	}
	return value
}

// fetch does nothing but read some groups' sums, so that their cache misses overlap.
//
//go:noinline
func (t *table) fetch(groups ...int32) (sum uint64) {
	for i := range t.totals {
		s := &t.totals[i].sums
		for _, bin := range s.bins[s.firstBin:s.limit] {
			for _, group := range groups {
				sum += at(bin, group).low
			}
		}
	}
	return sum
}

func (t *table) add(w *worker, measures []*measure, all pairs) {
	counts := t.counts
	for _, group := range all.groups {
		counts[group]++
	}
	for i, m := range measures {
		to, from, p := &t.totals[i], &w.numbers[i], all
		if !from.allValid {
			p = w.validOf(all, from)
		}
		if len(p.rows) < len(all.rows) && (m.wants[mean] || m.wants[least] || m.wants[most]) {
			to.absent = grown(to.absent, len(counts))
			for j, row := range all.rows {
				to.absent[all.groups[j]] += int64(1 - from.isValid(row))
			}
		}
		if m.adds() {
			to.sums.add(from, p)
		}
		if m.wants[least] {
			to.least = raise(grown(to.least, len(counts)), from, p, ^uint64(0))
		}
		if m.wants[most] {
			to.most = raise(grown(to.most, len(counts)), from, p, 0)
		}
	}
}

// validOf returns the pairs whose rows have a value.
func (w *worker) validOf(all pairs, from *numbers) pairs {
	w.valid.resize(len(all.rows))
	rows, groups, n := w.valid.rows, w.valid.groups, 0
	for i, row := range all.rows {
		rows[n], groups[n] = row, all.groups[i]
		n += from.isValid(row)
	}
	return w.valid.slice(0, n)
}

func raise(extremes []uint64, from *numbers, p pairs, flip uint64) []uint64 {
	for i, row := range p.rows {
		extremes[p.groups[i]] = max(extremes[p.groups[i]], from.rank(row)^flip)
	}
	return extremes
}

// merge adds another table without keys to t.
func (t *table) merge(other *table) {
	plus := func(a, b int64) int64 { return a + b }
	greater := func(a, b uint64) uint64 { return max(a, b) }
	t.counts = combine(t.counts, other.counts, plus)
	for i := range t.totals {
		to, from := &t.totals[i], &other.totals[i]
		to.absent = combine(to.absent, from.absent, plus)
		to.least, to.most = combine(to.least, from.least, greater), combine(to.most, from.most, greater)
		to.sums.merge(&from.sums)
	}
}

func combine[T any](to, from []T, with func(a, b T) T) []T {
	to = grown(to, len(from))
	for i, v := range from {
		to[i] = with(to[i], v)
	}
	return to
}
