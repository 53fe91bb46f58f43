package coords

import (
	"math"
	"testing"
)

func TestFromHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{1: 0x1p-24, 0x83ff: -1023 * 0x1p-24, 0x3c00: 1, 0x7bff: 65504, 0x7c00: math.Inf(1), 0xfc00: math.Inf(-1)} {
		if got := FromHalf(bits); got != want {
			t.Errorf("%#x: got %v, want %v", bits, got, want)
		}
	}
	if got := FromHalf(0x7e00); !math.IsNaN(got) {
		t.Errorf("got %v, want NaN", got)
	}
}
