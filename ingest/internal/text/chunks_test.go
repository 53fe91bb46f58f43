package text

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestChunksHoldEveryLineOnce(t *testing.T) {
	content := strings.Repeat("a line\n", 200_000) + strings.Repeat("long", chunkSize) + "\n" + strings.Repeat("b\n", 5000) + "last"
	for _, columns := range []int{1, 4096} {
		s := NewSplitter(iotest.HalfReader(strings.NewReader(content)), 0)
		var joined []byte
		line := int64(1)
		for chunk, err := range s.Chunks(t.Context(), columns, 3000) {
			if err != nil {
				t.Fatal(err)
			}
			if chunk.FirstLine != line || chunk.Lines*columns > chunkCells || chunk.Lines > 3000 || cap(chunk.Data)-len(chunk.Data) < Padding {
				t.Fatalf("%d columns: chunk at line %d says line %d and has %d lines", columns, line, chunk.FirstLine, chunk.Lines)
			}
			joined, line = append(joined, chunk.Data...), line+int64(strings.Count(string(chunk.Data), "\n"))
			chunk.Release()
		}
		if string(joined) != content+"\n" {
			t.Errorf("%d columns: the chunks differ from the input", columns)
		}
	}
}

func TestTruncatedStreamIsAnError(t *testing.T) {
	for _, lines := range []int{0, 1, chunkSize} {
		r, _, err := Decode(io.MultiReader(strings.NewReader(strings.Repeat("a\n", lines)), iotest.ErrReader(io.ErrUnexpectedEOF)), "")
		if err == nil {
			for _, err = range NewSplitter(r, 0).Chunks(t.Context(), 1, 0) {
			}
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut after %d lines: got %v", lines, err)
		}
	}
}
