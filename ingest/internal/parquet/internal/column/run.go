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

// Choice is some of the rows of a run.
type Choice struct {
	chosen []uint8  // 1 or 0 for each row
	rows   []uint32 // those that have a 1
}

// Choose returns the choice of the rows that have a 1.
func Choose(a *table.Arena, chosen []uint8) Choice {
	rows, n := table.Make[uint32](a, len(chosen)), 0
	for row, one := range chosen {
		rows[n] = uint32(row)
		n += int(one)
	}
	return Choice{chosen, rows[:n]}
}

// Len returns the number of rows chosen.
func (c Choice) Len() int { return len(c.rows) }

// Keep returns the chosen rows of a run of whole rows.
func (l *Leaf) Keep(a *table.Arena, r Run, c Choice) Run {
	if len(c.rows) == len(c.chosen) {
		return r
	}
	entries, values := c.rows, c.rows
	if r.Rep != nil || r.Def != nil {
		entries, values = table.Make[uint32](a, r.Len), table.Make[uint32](a, r.Len)
		row, value, e, v := -1, 0, 0, 0
		for i := range r.Len {
			row += bit(r.Rep == nil || r.Rep[i] == 0)
			chosen, defined := int(c.chosen[row]), bit(r.Def == nil || r.Def[i] == l.MaxDef)
			entries[e], values[v] = uint32(i), uint32(value)
			e, v, value = e+chosen, v+chosen&defined, value+defined
		}
		entries, values = entries[:e], values[:v]
	}
	take := func(levels []uint8) []uint8 {
		if levels == nil {
			return nil
		}
		return Values{Width: 1, Data: levels}.Take(a, entries).Data
	}
	return Run{len(entries), take(r.Rep), take(r.Def), r.Values.Take(a, values), r.Dictionary}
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
