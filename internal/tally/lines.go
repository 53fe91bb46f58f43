package tally

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/value"
)

// line is a row of the result.
type line struct {
	word         uint64 // what it is being sorted by
	table, group int32
}

// lines is the rows of a result, in order.
type lines struct {
	all    []line
	owners []int32
	tables []*table // The last has one group, of no points.
	keys   []key

	numeric []bool // by key: its texts are all numbers
	room    []byte
}

// lines lists the groups by owner, with the unmatched last, and then by their keys.
func (t *Tally) lines(keys []key) *lines {
	ls := &lines{keys: keys}
	for i := range t.shards {
		ls.tables = append(ls.tables, &t.shards[i])
	}
	if t.shards == nil {
		whole := t.borrow()
		for _, other := range t.idle {
			whole.merge(other)
		}
		t.idle, ls.tables = []*table{whole}, []*table{whole}
	}
	// A counting sort, in which the unmatched come after the last polygon.
	place := func(owner int32) int { return int(min(uint32(owner), uint32(t.layer.Polygons))) }
	next, groups := make([]int, t.layer.Polygons+1), 0
	ls.eachGroup(func(owner int32, _ line) { next[place(owner)]++; groups++ })
	room := groups + len(next)*bit(!t.skipEmpty)
	ls.all, ls.owners = make([]line, room), make([]int32, 0, room)
	for i, n := range next {
		owner := int32(i)
		if next[i] = len(ls.owners); i == t.layer.Polygons {
			owner = index.None
		}
		if n == 0 && !t.skipEmpty && (owner == index.None || t.layer.Selected(i)) {
			ls.all[next[i]], n = line{table: int32(len(ls.tables))}, 1
		}
		for range n {
			ls.owners = append(ls.owners, owner)
		}
	}
	ls.eachGroup(func(owner int32, l line) { ls.all[next[place(owner)]] = l; next[place(owner)]++ })
	ls.all = ls.all[:len(ls.owners)]

	empty := &table{counts: []int64{0}, totals: make([]totals, len(t.measures))}
	empty.keys.Add(0, make([]byte, ownerBytes+len(keys)))
	ls.tables = append(ls.tables, empty)
	ls.sortByKeys()
	return ls
}

// eachGroup visits the groups that have points.
func (ls *lines) eachGroup(visit func(owner int32, l line)) {
	for i, t := range ls.tables {
		for group, count := range t.counts {
			owner := int32(group - 1)
			if len(ls.keys) > 0 {
				owner = int32(binary.LittleEndian.Uint32(t.keys.Key(int32(group))))
			}
			if count > 0 {
				visit(owner, line{table: int32(i), group: int32(group)})
			}
		}
	}
}

// each yields some lines. Their groups lie all over the tables, so it first reads
// with touch what a few dozen will need, and their cache misses overlap.
func (ls *lines) each(all []line, touch func(t *table, group int32) uint64) iter.Seq2[int, line] {
	const few = 64
	return func(yield func(int, line) bool) {
		for i, l := range all {
			if i%few == 0 {
				for _, ahead := range all[i:min(i+few, len(all))] {
					touch(ls.tables[ahead.table], ahead.group)
				}
			}
			if !yield(i, l) {
				return
			}
		}
	}
}

func touchKey(t *table, group int32) uint64  { return uint64(t.keys.FirstByte(group)) }
func touchSums(t *table, group int32) uint64 { return t.fetch(group) }

// value returns a line's value of a key, with nil for null.
func (ls *lines) value(l line, key int) []byte {
	return nthValue(ls.tables[l.table].keys.Key(l.group)[ownerBytes:], key)
}

func (ls *lines) sortByKeys() {
	for k, key := range ls.keys {
		ls.numeric = append(ls.numeric, key.resultType.ID() == arrow.STRING && ls.allNumbers(k))
	}
	for start, end := 0, 0; start < len(ls.all); start = end {
		for end < len(ls.all) && ls.owners[end] == ls.owners[start] {
			end++
		}
		ls.sort(ls.all[start:end], 0, 0)
	}
}

func (ls *lines) allNumbers(key int) bool {
	for _, t := range ls.tables {
		for group := range int32(t.keys.Len()) {
			if value.ParseNumber(nthValue(t.keys.Key(group)[ownerBytes:], key)).Unreadable() {
				return false
			}
		}
	}
	return true
}

// wordBytes is how much of a value a word holds. Its last byte is the length of
// the rest of the value, or wordBytes+1 if that goes on past the word.
const wordBytes = 7

// sort orders lines that agree before a key, and in so many of its bytes. It sorts by
// one word of the value, and then the ties by the next. So a value is fetched from
// its table once or twice, rather than for each of twenty comparisons.
func (ls *lines) sort(all []line, key, agreed int) {
	if len(all) < 2 || key == len(ls.keys) {
		return
	}
	fixed, ok := coords.Storage(ls.keys[key].resultType).(arrow.FixedWidthDataType)
	whole, valid := ok && fixed.BitWidth() <= 64, 0 // A word then holds all of any value.
	for i, l := range ls.each(all, touchKey) {
		if v := ls.value(l, key); v != nil { // Null comes last.
			var word [8]byte
			rest := ls.sortable(key, v)[agreed:]
			if copy(word[:], rest); !whole {
				word[wordBytes] = byte(min(len(rest), wordBytes+1))
			}
			l.word = binary.BigEndian.Uint64(word[:])
			all[i], all[valid] = all[valid], l
			valid++
		}
	}
	ls.sort(all[valid:], key+1, 0)
	all = all[:valid]
	slices.SortFunc(all, func(a, b line) int { return cmp.Compare(a.word, b.word) })
	for start, end := 0, 0; start < len(all); start = end {
		word := all[start].word
		for end < len(all) && all[end].word == word {
			end++
		}
		if !whole && byte(word) == wordBytes+1 {
			ls.sort(all[start:end], key, agreed+wordBytes)
		} else {
			ls.sort(all[start:end], key+1, 0)
		}
	}
}

// sortable returns bytes that order as a value does, until the next call.
func (ls *lines) sortable(key int, v []byte) []byte {
	id := coords.Storage(ls.keys[key].resultType).ID()
	switch {
	case ls.numeric[key]: // Spellings of one number stay apart, in the order of their text.
		n := value.ParseNumber(v)
		ls.room = binary.BigEndian.AppendUint64(ls.room[:0], floatRank(n.Major+0))
		ls.room = append(binary.BigEndian.AppendUint64(ls.room, uint64(n.Minor)^signBit), v...)
		return ls.room
	case id == arrow.STRING || id == arrow.BINARY || id == arrow.FIXED_SIZE_BINARY:
		return v
	}
	// The rest are little-endian: numbers, decimals, dates and times.
	ls.room = append(ls.room[:0], v...)
	slices.Reverse(ls.room)
	if (arrow.IsFloating(id) || id == arrow.FLOAT16) && int8(ls.room[0]) < 0 {
		for i := range ls.room {
			ls.room[i] ^= 0xff
		}
	} else if !arrow.IsUnsignedInteger(id) {
		ls.room[0] ^= 0x80
	}
	return ls.room
}
