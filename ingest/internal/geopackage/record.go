package geopackage

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/polyslab/polyslab/ingest/internal/attrs"
)

// A record is the size of its header, the serial type of each value, and then the values.
const (
	serialNull, serialFloat, serialZero, serialOne = 0, 7, 8, 9
	firstString                                    = 12
)

// decodeRecord sets the values of a row. A blob is given as text.
func (t *table) decodeRecord(id int64, record []byte, values []attrs.Value) (err error) {
	n := readValues(record, t.places, values)
	if n < 0 {
		return errPages
	}
	for _, d := range t.defaults {
		if d.column >= n { // it was added after the row
			if values[t.places[d.column]], err = d.value(id); err != nil {
				return err
			}
		}
	}
	if t.id >= 0 {
		values[t.id] = attrs.Int(id)
	}
	if geometry := &values[len(values)-1]; geometry.Kind() != attrs.KindNull {
		b := unwrap(geometry.Text())
		if b == nil {
			return errors.New("its geometry is damaged, or not in GeoPackage's standard form")
		}
		*geometry = attrs.Text(b)
	}
	return nil
}

// readValues puts each value of a record in its place, and returns how many there were, or -1 if it is damaged.
func readValues(record []byte, places []int, values []attrs.Value) int {
	end, at := varint(record, 0)
	if end < int64(at) || end > int64(len(record)) {
		return -1
	}
	types, next, n := record[:end], int(end), 0
	for ; at < len(types); n++ {
		if n == len(places) {
			return n
		}
		serial := int64(types[at])
		if at++; serial >= 0x80 {
			serial, at = varint(types, at-1)
		}
		size := (serial - firstString) >> 1
		if uint64(serial) <= serialOne {
			size = int64("\x00\x01\x02\x03\x04\x06\x08\x08\x00\x00"[serial])
		}
		if size < 0 || size > int64(len(record)-next) {
			return -1
		}
		b := record[next : next+int(size)]
		switch next += len(b); {
		case serial >= firstString:
			values[places[n]] = attrs.Text(b)
		case serial == serialFloat:
			values[places[n]] = attrs.Float(math.Float64frombits(binary.BigEndian.Uint64(b)))
		case serial >= serialZero:
			values[places[n]] = attrs.Int(serial - serialZero)
		case serial != serialNull:
			v := int64(int8(b[0]))
			for _, c := range b[1:] {
				v = v<<8 | int64(c)
			}
			values[places[n]] = attrs.Int(v)
		}
	}
	if next < len(record) {
		return -1
	}
	return n
}

// unwrap returns the WKB in a geometry's value, which follows a header and an optional box, or nil.
func unwrap(b []byte) []byte {
	const headerSize, extended, boxSizes = 8, 1 << 5, "\x00\x20\x30\x30\x40"
	if len(b) > headerSize && string(b[:3]) == "GP\x00" && b[3]&extended == 0 {
		if box := int(b[3] >> 1 & 7); box < len(boxSizes) && len(b) > headerSize+int(boxSizes[box]) {
			return b[headerSize+boxSizes[box]:]
		}
	}
	return nil
}

// varint reads SQLite's big-endian integer of up to nine bytes, and returns where it ends. It gives -1 if b ends first.
func varint(b []byte, at int) (v int64, end int) {
	for end = at; end < len(b); end++ {
		if end-at == 8 {
			return v<<8 | int64(b[end]), end + 1
		}
		if v = v<<7 | int64(b[end]&0x7f); b[end] < 0x80 {
			return v, end + 1
		}
	}
	return -1, end
}
