package intern

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
)

// Finder looks up many keys at a time in a table that no longer changes. It is safe for concurrent use.
type Finder struct {
	table *Table
	short func() []shortSlot // the short keys again, whole in their slots; open addressing
}

// shortKey is a key of up to 15 bytes, with its length plus one in the last.
type shortKey struct{ head, tail uint64 }

type shortSlot struct {
	shortKey
	number int32
}

// shortMasks selects the first so many of 16 bytes.
var shortMasks = func() (masks [16]shortKey) {
	for n := range masks {
		masks[n] = shortKey{1<<(8*n) - 1, 1<<(8*max(n, 8)-64) - 1}
	}
	return masks
}()

// shortKeyOf returns the key that is the first n of some bytes.
func shortKeyOf(b *[16]byte, n int32) shortKey {
	mask := &shortMasks[n&15]
	return shortKey{binary.LittleEndian.Uint64(b[:8]) & mask.head, binary.LittleEndian.Uint64(b[8:])&mask.tail | uint64(n+1)<<56}
}

var salt = shortKey{rand.Uint64(), rand.Uint64()}

func (k shortKey) hash() uint32 {
	high, low := bits.Mul64(k.head^salt.head, k.tail^salt.tail)
	return uint32((high ^ low) * 0x9e3779b97f4a7c15 >> 32)
}

// slotFor returns the slot that has a key, or else the free one where it belongs.
func slotFor(slots []shortSlot, key shortKey) *shortSlot {
	for at := key.hash(); ; at++ {
		if s := &slots[at&uint32(len(slots)-1)]; s.shortKey == key || s.tail == 0 {
			return s
		}
	}
}

// NewFinder returns a Finder for a table.
func NewFinder(t *Table) *Finder {
	return &Finder{t, sync.OnceValue(func() []shortSlot {
		// Few keys get a sparse table, in which a collision is rarely mispredicted.
		slots := slices.Repeat([]shortSlot{{number: -1}}, 1<<bits.Len(uint(max(2*t.Len(), min(16*t.Len(), 1<<13)))))
		for number := range int32(t.Len()) {
			var b [16]byte
			if n := copy(b[:], t.Key(number)); n < len(b) {
				key := shortKeyOf(&b, int32(n))
				*slotFor(slots, key) = shortSlot{key, number}
			}
		}
		return slots
	})}
}

// FindAll is Table.Find for each of the keys that lie end to end in text.
func (f *Finder) FindAll(offsets []int32, text []byte, numbers []int32) {
	if len(numbers) < min(f.table.Len(), 2048) { // So few would not repay the slots.
		for i := range numbers {
			key := text[offsets[i]:offsets[i+1]]
			numbers[i] = f.table.Find(Hash(key), key)
		}
		return
	}
	slots := f.short()
	tryFirstSlots(slots, offsets, text, numbers)
	for i, number := range numbers {
		if number != unsettled {
			continue
		}
		if rest, n := text[offsets[i]:], offsets[i+1]-offsets[i]; n < 16 && len(rest) >= 16 {
			numbers[i] = slotFor(slots, shortKeyOf((*[16]byte)(rest), n)).number
		} else {
			numbers[i] = f.table.Find(Hash(rest[:n]), rest[:n])
		}
	}
}

const unsettled = -2

// tryFirstSlots numbers the keys that their first slot settles. It does not branch
// on what a slot holds, so the cache misses of many overlap.
func tryFirstSlots(slots []shortSlot, offsets []int32, text []byte, numbers []int32) {
	start := offsets[0]
	for i, end := range offsets[1:][:len(numbers)] {
		number := int32(unsettled)
		if n := end - start; n < 16 && int(start)+16 <= len(text) {
			key := shortKeyOf((*[16]byte)(text[start:int(start)+16]), n)
			s := &slots[int(key.hash())&(len(slots)-1)]
			if found := s.number; min((s.head^key.head)|(s.tail^key.tail), s.tail) == 0 {
				number = found
			}
		}
		numbers[i], start = number, end
	}
}
