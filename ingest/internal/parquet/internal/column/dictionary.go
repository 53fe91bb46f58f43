package column

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// interner numbers distinct values in the order in which they come.
type interner struct {
	values Values
	keys   []uint64 // of each value: itself if it is a number, else its hash
	slots  []uint32 // an open-addressed table of each value's number plus 1
	seed   maphash.Seed
}

func newInterner(width int) *interner {
	return &interner{values: NewValues(nil, width, 0, 0), slots: make([]uint32, 1<<10), seed: maphash.MakeSeed()}
}

func (t *interner) slot(key uint64) int {
	return int((key^key>>32)*0x9E3779B97F4A7C15>>32) & (len(t.slots) - 1)
}

// intern sets numbers[i] to the number of value i.
func (t *interner) intern(v Values, numbers []uint32) {
	exact := v.Width == 4 || v.Width == 8
	for i := range numbers {
		var key uint64
		switch v.Width {
		case 4:
			key = uint64(binary.LittleEndian.Uint32(v.Data[4*i:]))
		case 8:
			key = binary.LittleEndian.Uint64(v.Data[8*i:])
		default:
			key = maphash.Bytes(t.seed, v.At(i))
		}
		for slot := t.slot(key); ; slot = (slot + 1) & (len(t.slots) - 1) {
			if n := t.slots[slot]; n == 0 {
				numbers[i] = t.add(slot, key, v.At(i))
				break
			} else if t.keys[n-1] == key && (exact || bytes.Equal(t.values.At(int(n-1)), v.At(i))) {
				numbers[i] = n - 1
				break
			}
		}
	}
}

func (t *interner) add(slot int, key uint64, value []byte) uint32 {
	if len(t.values.Data)+len(value) > MaxBytes {
		Fail("its categories take more than the limit of %d GiB", MaxBytes>>30)
	}
	t.values.Add(value)
	t.keys = append(t.keys, key)
	t.slots[slot] = uint32(len(t.keys))
	// A table that is mostly empty spares the mispredicted second probes.
	if 4*len(t.keys) > len(t.slots) {
		t.slots = make([]uint32, 4*len(t.slots))
		for n, key := range t.keys {
			for slot = t.slot(key); t.slots[slot] != 0; {
				slot = (slot + 1) & (len(t.slots) - 1)
			}
			t.slots[slot] = uint32(n + 1)
		}
	}
	return uint32(len(t.keys) - 1)
}

// Code returns a run with a dictionary of just the values that it has, or false if
// that would hold more than limit.
func Code(a *table.Arena, r Run, limit int) (Run, bool) {
	n := r.Values.Len()
	numbers := table.Make[uint32](a, n)
	coded := Run{Len: r.Len, Rep: r.Rep, Def: r.Def, Values: Numbers(numbers)}
	if r.Dictionary != nil {
		renumber, used := table.Make[uint32](a, r.Dictionary.Len()), table.Make[uint32](a, n)[:0]
		clear(renumber)
		for i, index := range r.Values.Indices() {
			if renumber[index] == 0 {
				if len(used) == limit {
					return r, false
				}
				used = append(used, index)
				renumber[index] = uint32(len(used))
			}
			numbers[i] = renumber[index] - 1
		}
		coded.Dictionary = new(r.Dictionary.Take(a, used))
		return coded, true
	}
	t := newInterner(r.Values.Width)
	const stride = 1 << 11
	for start := 0; start < n; start += stride {
		end := min(start+stride, n)
		before := len(t.keys)
		t.intern(r.Values.Slice(start, end), numbers[start:end])
		// Values that begin with hardly a repeat are not worth hashing further. Nor are
		// measurements, of which new ones come as fast as at first, among however many zeros.
		endless := start == 3*stride && r.Values.Width == 8 && before > start/16 && 3*(len(t.keys)-before) > before-before/8
		if distinct := len(t.keys); distinct > limit || limit < n && (endless || end >= stride && distinct > end-end/64) {
			return r, false
		}
	}
	coded.Dictionary = &t.values
	return coded, true
}
