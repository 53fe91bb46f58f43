package polyslab

import (
	"encoding/binary"
	"slices"

	"github.com/polyslab/polyslab/internal/coords"
)

// tally is one worker's share of a count. Without CountOptions.By, a group is an
// owner plus one, so that 0 is the unmatched points. With it, groups are numbered
// as they turn up.
type tally struct {
	counts []int64 // by group
	sums   []sums  // by column
	byKey  map[string]int32
	keys   []string // by group: the owner in four bytes, and then the key

	// The block in hand: row rows[i] counts in groups[i].
	rows, groups           []int32
	validRows, validGroups []int32
	key                    []byte
	valid                  [blockRows / 64]uint64
}

const ownerBytes = 4

func (k *Counter) newTally() *tally {
	t := &tally{sums: make([]sums, len(k.opts.Sum))}
	if len(k.opts.By) > 0 {
		t.byKey = map[string]int32{}
	} else {
		t.counts = make([]int64, k.classifier.layer.Polygons.Len()+1)
	}
	return t
}

func resized(s []int32, n int) []int32 { return slices.Grow(s[:0], n)[:n] }

// addOwners makes the block in hand the rows that are not null, each with its owner.
func (t *tally) addOwners(owners []int32) {
	rows, groups, n := resized(t.rows, len(owners)), resized(t.groups, len(owners)), 0
	for row, owner := range owners {
		rows[n], groups[n] = int32(row), owner+1
		n += bit(owner != Invalid)
	}
	t.rows, t.groups = rows[:n], groups[:n]
}

// addOthers adds a row again for each match after its first, which is its owner.
func (t *tally) addOthers(m *matches) {
	first := int32(0)
	for row, end := range m.ends {
		for ; first+1 < end; first++ {
			t.rows, t.groups = append(t.rows, int32(row)), append(t.groups, m.polygons[first+1]+1)
		}
		first = end
	}
}

// count counts the block in hand, which is the batch's rows from start to end.
func (t *tally) count(w *workspace, start, end int, sums []coords.Values, keys []keyColumn) {
	if len(keys) > 0 {
		for i, row := range t.rows {
			key := binary.LittleEndian.AppendUint32(t.key[:0], uint32(t.groups[i]-1))
			for k := range keys {
				key = keys[k].appendKey(key, start+int(row))
			}
			group, ok := t.byKey[string(key)]
			if !ok {
				group = t.newGroup(string(key))
			}
			t.groups[i], t.key = group, key
		}
	}
	counts := t.counts
	for _, group := range t.groups {
		counts[group]++
	}
	for i := range sums {
		rows, groups := t.withoutNulls(&sums[i], start, end)
		t.sums[i].add(w, &sums[i], start, end, rows, groups)
	}
}

func (t *tally) newGroup(key string) int32 {
	group := int32(len(t.keys))
	t.byKey[key], t.keys, t.counts = group, append(t.keys, key), append(t.counts, 0)
	return group
}

// withoutNulls returns the block in hand less the rows where a column is null.
func (t *tally) withoutNulls(column *coords.Values, start, end int) (rows, groups []int32) {
	if !column.Nullable() {
		return t.rows, t.groups
	}
	valid := coords.AllValid(t.valid[:], end-start)
	column.ClearNulls(valid, start, end)
	rows, groups = resized(t.validRows, len(t.rows)), resized(t.validGroups, len(t.rows))
	t.validRows, t.validGroups = rows, groups
	n := 0
	for i, row := range t.rows {
		rows[n], groups[n] = row, t.groups[i]
		n += int(valid[uint32(row)/64] >> (uint32(row) % 64) & 1)
	}
	return rows[:n], groups[:n]
}

// merge adds another tally of the same counter to t.
func (t *tally) merge(other *tally) {
	into := make([]int32, len(other.counts))
	for i, count := range other.counts {
		group, ok := int32(i), true
		if t.byKey != nil {
			if group, ok = t.byKey[other.keys[i]]; !ok {
				group = t.newGroup(other.keys[i])
			}
		}
		into[i] = group
		t.counts[group] += count
	}
	for i := range t.sums {
		t.sums[i].merge(&other.sums[i], into)
	}
}
