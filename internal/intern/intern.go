// Package intern numbers byte strings as they turn up. Millions of them take three
// flat slices, with nothing for the garbage collector to follow.
//
// It may import only the standard library.
package intern

import (
	"hash/maphash"
)

var seed = maphash.MakeSeed()

// Hash returns the hash that a Table needs with a key. A table uses the low 32
// bits, so the others may choose among tables.
func Hash(key []byte) uint64 { return maphash.Bytes(seed, key) }

// Table is a set of keys, numbered from 0. The zero Table is empty.
type Table struct {
	slots []slot // open addressing, at most three quarters full
	ends  []int  // of each key in text
	text  []byte
}

type slot struct {
	hash   uint32
	number int32 // plus one, so that 0 is a free slot
}

// Len returns the number of keys.
func (t *Table) Len() int { return len(t.ends) }

// Key returns a key, which must not be changed.
func (t *Table) Key(number int32) []byte {
	if number == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[number-1]:t.ends[number]]
}

// Find returns the number of a key, or -1.
func (t *Table) Find(hash uint64, key []byte) int32 {
	if len(t.slots) == 0 {
		return -1
	}
	return t.slotFor(uint32(hash), key).number - 1
}

// Fetch does nothing but read what Add will need for some hashes, so that their
// cache misses overlap. It overwrites them. No key may be empty.
//
//go:noinline
func (t *Table) Fetch(hashes []uint32) (sum int) {
	if len(t.slots) < 1<<10 {
		return 0
	}
	mask := uint32(len(t.slots) - 1)
	for _, hash := range hashes {
		sum += int(t.slots[hash&mask].hash)
	}
	for i, hash := range hashes {
		s := &t.slots[hash&mask]
		for at := hash + 1; s.number != 0 && s.hash != hash; at++ {
			s = &t.slots[at&mask]
		}
		hashes[i] = uint32(max(s.number-1, 0))
	}
	for _, number := range hashes {
		sum += int(t.FirstByte(int32(number)))
	}
	return sum
}

// FirstByte returns the first byte of a key that is not empty, for a caller that fetches ahead.
func (t *Table) FirstByte(number int32) byte {
	start := t.ends[max(number-1, 0)] & -min(int(number), 1)
	return t.text[start]
}

// Add returns the number of a key, which is the former Len if it is new.
func (t *Table) Add(hash uint64, key []byte) int32 {
	if 4*len(t.ends) >= 3*len(t.slots) {
		t.grow()
	}
	s := t.slotFor(uint32(hash), key)
	if s.number == 0 {
		t.text = append(t.text, key...)
		t.ends = append(t.ends, len(t.text))
		*s = slot{uint32(hash), int32(len(t.ends))}
	}
	return s.number - 1
}

// slotFor returns the slot that has a key, or else the free one where it belongs.
func (t *Table) slotFor(hash uint32, key []byte) *slot {
	for at, mask := hash, uint32(len(t.slots)-1); ; at++ {
		if s := &t.slots[at&mask]; s.number == 0 || s.hash == hash && string(t.Key(s.number-1)) == string(key) {
			return s
		}
	}
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]slot, max(64, 2*len(old)))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.number != 0 {
			at := s.hash
			for t.slots[at&mask].number != 0 {
				at++
			}
			t.slots[at&mask] = s
		}
	}
}
