package column

import (
	"bytes"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// Run is consecutive entries of a leaf. An entry has a repetition level, which is
// 0 where a row begins, and a definition level, which is the leaf's greatest
// where it has a value.
type Run struct {
	Len    int
	Rep    []uint8 // nil if the leaf is not repeated
	Def    []uint8 // nil if every entry has a value
	Values Values
	// Dictionary, if set, holds the values, and Values holds indices into it.
	Dictionary *Values
}

func count(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

// Rows returns the number of rows that begin in the run.
func (r Run) Rows() int {
	if r.Rep == nil {
		return r.Len
	}
	return count(r.Rep, 0)
}

// entry returns where a row begins. The entries before row 0 end an earlier row.
func (r Run) entry(row int) int {
	if r.Rep == nil || row < 0 {
		return min(max(row, 0), r.Len)
	}
	const stride = 1 << 10
	i := 0
	for ; i+stride <= r.Len; i += stride {
		n := count(r.Rep[i:i+stride], 0)
		if n > row {
			break
		}
		row -= n
	}
	for ; i < r.Len && (r.Rep[i] != 0 || row > 0); i++ {
		if r.Rep[i] == 0 {
			row--
		}
	}
	return i
}

// Slice returns the entries of the rows from start up to end, which may lie outside the run.
func (l *Leaf) Slice(r Run, start, end int) Run {
	i, j := r.entry(start), r.entry(end)
	if r.Len = j - i; r.Rep != nil {
		r.Rep = r.Rep[i:j]
	}
	if r.Def != nil {
		before := count(r.Def[:i], l.MaxDef)
		r.Def = r.Def[i:j]
		i, j = before, before+count(r.Def, l.MaxDef)
	}
	r.Values = r.Values.Slice(i, j)
	return r
}

// Join copies runs into one. If coded is set and they share a dictionary, so does the result.
func (l *Leaf) Join(a *table.Arena, runs []Run, coded bool) (joined Run) {
	values, size, gaps := 0, 0, false
	for _, r := range runs {
		coded = coded && r.Dictionary != nil && r.Dictionary == runs[0].Dictionary
		joined.Len, values, gaps = joined.Len+r.Len, values+r.Values.Len(), gaps || r.Def != nil
	}
	for _, r := range runs {
		if r.Dictionary != nil && !coded {
			size += r.Dictionary.sizeOf(r.Values.Indices())
		} else {
			size += len(r.Values.bytes())
		}
	}
	width := l.Width
	if coded {
		width, joined.Dictionary = runs[0].Values.Width, runs[0].Dictionary
	}
	joined.Values = NewValues(a, width, values, size)
	if l.MaxRep > 0 {
		joined.Rep = table.Make[uint8](a, joined.Len)
	}
	if gaps {
		joined.Def = table.Make[uint8](a, joined.Len)
	}
	at := 0
	for _, r := range runs {
		if r.Dictionary != nil && !coded {
			joined.Values.addTaken(*r.Dictionary, r.Values.Indices())
		} else {
			joined.Values.addAll(r.Values)
		}
		if r.Rep != nil {
			copy(joined.Rep[at:], r.Rep)
		}
		if r.Def != nil {
			copy(joined.Def[at:], r.Def)
		} else if gaps {
			fill(joined.Def[at:at+r.Len], l.MaxDef)
		}
		at += r.Len
	}
	return joined
}

func fill[T any](s []T, v T) {
	if len(s) > 0 {
		s[0] = v
	}
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// Take returns some of the rows of a run of whole rows, each as often as it is listed.
func (l *Leaf) Take(a *table.Arena, r Run, rows []uint32) Run {
	entries := rows
	if r.Rep != nil {
		entries = r.entriesOf(a, rows)
	}
	values := entries
	if r.Def != nil {
		before, n := table.Make[uint32](a, r.Len), 0 // the values before each entry
		for i, def := range r.Def {
			before[i] = uint32(n)
			n += bit(def == l.MaxDef)
		}
		values, n = table.Make[uint32](a, len(entries)), 0
		for _, entry := range entries {
			values[n] = before[entry]
			n += bit(r.Def[entry] == l.MaxDef)
		}
		values = values[:n]
	}
	take := func(levels []uint8) []uint8 {
		if levels == nil {
			return nil
		}
		return Values{Width: 1, Data: levels}.Take(a, entries).Data
	}
	return Run{len(entries), take(r.Rep), take(r.Def), r.Values.Take(a, values), r.Dictionary}
}

// entriesOf returns the entries of some rows of a repeated leaf.
func (r Run) entriesOf(a *table.Arena, rows []uint32) []uint32 {
	starts, n := table.Make[uint32](a, r.Len+1), 0
	for i, rep := range r.Rep {
		starts[n] = uint32(i)
		n += bit(rep == 0)
	}
	starts[n], n = uint32(r.Len), 0
	for _, row := range rows {
		n += int(starts[row+1] - starts[row])
	}
	if n > maxEntries {
		Fail("one block of rows holds more than the limit of %d list items", maxEntries)
	}
	entries := table.Make[uint32](a, n)[:0]
	for _, row := range rows {
		for entry := starts[row]; entry < starts[row+1]; entry++ {
			entries = append(entries, entry)
		}
	}
	return entries
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Spread returns a value for each of valid: the next of v for a 1, and for a 0
// an empty one, or one of zero bytes.
func (v Values) Spread(a *table.Arena, valid []uint8) Values {
	if n := count(valid, 1); n != v.Len() {
		Fail("damaged: %d values where the levels have %d", v.Len(), n)
	}
	next := 0
	if v.Width == 0 {
		offsets := table.Make[int32](a, len(valid)+1)
		offsets[0] = v.Offsets[0]
		for i, one := range valid {
			next += int(one)
			offsets[i+1] = v.Offsets[next]
		}
		return Values{Data: v.Data, Offsets: offsets}
	}
	// The zero value goes first, so that multiplying by 0 chooses it.
	padded := NewValues(a, v.Width, 0, v.Width+len(v.Data))
	padded.Data = append(append(padded.Data, make([]byte, v.Width)...), v.Data...)
	positions := table.Make[uint32](a, len(valid))
	for i, one := range valid {
		next += int(one)
		positions[i] = uint32(next * int(one))
	}
	return padded.Take(a, positions)
}
