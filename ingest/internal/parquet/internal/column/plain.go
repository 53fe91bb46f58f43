package column

import (
	"encoding/binary"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// plainSize is enough room for appendPlain.
func plainSize(v Values) int { return len(v.bytes()) + 4*len(v.Offsets) }

func (l *Leaf) appendPlain(a *table.Arena, b []byte, v Values) []byte {
	switch l.Type {
	case Boolean:
		return append(b, PackBits(a, v.Data)...)
	case ByteArray:
		end, b := len(b), b[:cap(b)]
		for i, start := range v.Offsets[:v.Len()] {
			size := v.Offsets[i+1] - start
			binary.LittleEndian.PutUint32(b[end:], uint32(size))
			end += 4 + copyShort(b[end+4:], v.Data[start:], int(size))
		}
		return b[:end]
	}
	return append(b, v.Data...)
}
