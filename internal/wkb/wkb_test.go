package wkb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/index"
)

// encode writes a byte order, then each int as a uint32 and each float64 as itself.
// A nested geometry is a []byte.
func encode(order binary.ByteOrder, items ...any) []byte {
	b := []byte{0}
	if order == binary.LittleEndian {
		b[0] = 1
	}
	for _, item := range items {
		if n, ok := item.(int); ok {
			item = uint32(n)
		}
		b, _ = binary.Append(b, order, item)
	}
	return b
}

func little(items ...any) []byte { return encode(binary.LittleEndian, items...) }
func big(items ...any) []byte    { return encode(binary.BigEndian, items...) }

var triangle = little(3, 1, 3, []float64{0, 0, 4, 0, 0, 4})

func TestPoint(t *testing.T) {
	for _, tc := range []struct {
		name string
		wkb  []byte
		want string
	}{
		{"plain", AppendPoint(nil, 1, 2), "1 2 NaN"},
		{"big-endian", big(1, 1., 2.), "1 2 NaN"},
		{"ISO Z", little(1001, 1., 2., 3.), "1 2 3"},
		{"ISO M", AppendPointZM(nil, 1, 2, Float(bytes.Repeat([]byte{0xff}, 8)), 4), "1 2 NaN"},
		{"ISO ZM", big(3001, 1., 2., 3., 4.), "1 2 3"},
		{"EWKB with Z and SRID", little(uint32(0xa0000001), 4326, 1., 2., 3.), "1 2 3"},
		{"multipoint of one", little(4, 1, big(1, 1., 2.)), "1 2 NaN"},
		{"empty multipoint", little(4, 0), "NaN NaN NaN"},
		{"no bytes", nil, "NaN NaN NaN"},
		{"multipoint of two", little(4, 2, big(1, 1., 2.), big(1, 1., 2.)), "several points"},
		{"polygon", triangle, "a Polygon is not a point"},
		{"cut short", little(1001, 1., 2.), "cut short"},
		{"too long", little(1, 1., 2., 3.), "8 bytes follow"},
		{"text", []byte("POINT (1 2)"), "not WKB"},
	} {
		x, y, z, err := PointZ(tc.wkb)
		got := fmt.Sprint(x, y, z)
		if err != nil {
			got = err.Error()
		}
		if x2, y2, _ := Point(tc.wkb); !strings.Contains(got, tc.want) || fmt.Sprint(x, y) != fmt.Sprint(x2, y2) {
			t.Errorf("%s: got %s and %v %v, want %s", tc.name, got, x2, y2, tc.want)
		}
	}
}

func TestPointDoesNotAllocate(t *testing.T) {
	b := big(3001, 1., 2., 3., 4.)
	if n := testing.AllocsPerRun(10, func() { _, _, _ = Point(b) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAddParts(t *testing.T) {
	const one = "|[0 4 0 0][0 0 4 0]"
	for _, tc := range []struct {
		name string
		wkb  []byte
		want string
	}{
		{"unclosed ring", triangle, one},
		{"big-endian ZM", big(3003, 1, 3, []float64{0, 0, 9, 9, 4, 0, 9, 9, 0, 4, 9, 9}), one},
		{"EWKB multipolygon", big(0x20000006, 4326, 2, triangle, triangle), one + one},
		{"collection", little(7, 4, big(1, 1., 2.), little(2, 1, 1., 2.), little(3, 0), little(12, 1, triangle)), one},
		{"curve", little(12, 1, little(10, 0)), "a CurvePolygon may have curved edges"},
		{"huge count", little(3, 1, 1<<30), "cut short"},
		{"deep nesting", bytes.Repeat(little(7, 1), 1000), "limit of 256"},
		{"NaN vertex", little(3, 1, 1, 0., bytes.Repeat([]byte{0xff}, 8)), "finite"},
	} {
		var p index.Polygons
		p.AddPolygon()
		err := AddParts(&p, tc.wkb)
		got := ""
		for part := range p.Parts(0) {
			got += "|"
			for x, y := range part.Rings() {
				got += fmt.Sprintf("%v%v", x, y)
			}
		}
		if err != nil && !strings.Contains(err.Error(), tc.want) || err == nil && got != tc.want {
			t.Errorf("%s: got %s, %v; want %s", tc.name, got, err, tc.want)
		}
	}
}

func FuzzWKB(f *testing.F) {
	f.Add(little(7, 2, big(1, 1., 2.), little(6, 1, triangle)))
	f.Add(little(uint32(0xa0000004), 4326, 1, big(1001, 1., 2., 3.)))
	f.Fuzz(func(t *testing.T, b []byte) {
		var p index.Polygons
		err := AddParts(&p, b)
		if _, _, asPoint := Point(b); asPoint == nil && (err != nil || p.Vertices() > 0) {
			t.Errorf("a point gave %d vertices and the error %v", p.Vertices(), err)
		}
		if err == nil && len(b) > 1 && AddParts(&p, b[:len(b)-1]) == nil {
			t.Error("it was read without its last byte too")
		}
	})
}
