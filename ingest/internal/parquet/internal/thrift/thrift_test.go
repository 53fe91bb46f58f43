package thrift

import (
	"bytes"
	"testing"
)

// sample is encoded by hand from the protocol's specification.
var sample = []byte{
	0x15, 0x03, // 1: i32 -2
	0x18, 0x02, 'h', 'i', // 2: string
	0x11,                         // 3: true
	0x19, 0x1C, 0x16, 0x0E, 0x00, // 4: a list of one struct, whose 1 is i64 7
	0x1B, 0x01, 0x83, 0x01, 'k', 0x09, // 5: a map from string to i8
	0x0C, 0x50, 0x00, // 40: an empty struct
	0x00,
}

func TestReadsAndKeepsEveryField(t *testing.T) {
	s, size, err := Parse(append(bytes.Clone(sample), "more"...))
	if err != nil || size != len(sample) {
		t.Fatal(size, err)
	}
	if s.Int(1) != -2 || s.String(2) != "hi" || !s.Bool(3) || s.Structs(4)[0].Int(1) != 7 || !s.Has(40) || s.Has(6) || s.String(1) != "" {
		t.Errorf("read as %v", s)
	}
	rebuilt := s.Without(1, 2).With(Nested(40), Structs(4, []Struct{{I64(1, 7)}}), Bool(3, true), String(2, "hi"), I32(1, -2))
	if got := rebuilt.Append(nil); !bytes.Equal(got, sample) {
		t.Errorf("written as %x, want %x", got, sample)
	}
}

func TestRefusesWhatIsCutShortOrTooDeep(t *testing.T) {
	bad := [][]byte{{0x19, 0xFC, 0xFF, 0xFF, 0xFF, 0xFF, 0x07, 0x00}, append(bytes.Repeat([]byte{0x1C}, 100), make([]byte, 101)...)}
	for size := range sample {
		bad = append(bad, sample[:size])
	}
	for _, b := range bad {
		if _, _, err := Parse(b); err == nil {
			t.Errorf("%x was accepted", b)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, b []byte) {
		s, _, _ := Parse(b)
		for _, f := range s {
			_, _, _, _ = s.Int(f.ID), s.String(f.ID), s.Struct(f.ID), s.Structs(f.ID)
		}
		if again, _, err := Parse(s.Append(nil)); err != nil || len(again) != len(s) {
			t.Errorf("%d fields came back as %d: %v", len(s), len(again), err)
		}
	})
}
