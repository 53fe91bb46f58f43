package ingest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

func TestKindOf(t *testing.T) {
	for _, tc := range []struct {
		path, name  string
		role        Role
		want        string
		compression compression
	}{
		{"a.b/Trips.CSV", "", Points, "csv", plain},
		{"trips.TSV.Gz", "", Output, "tsv", gzipped},
		{"trips.ndjson.zst", "", Points, "jsonl", zstandard},
		{"zones.ndjson", "", Polygons, "json", plain},
		{"-", "CSV.gz", Points, "csv", gzipped},
		{"part-0.gz", "jsonl", Points, "jsonl", gzipped},
		{"trips.csv", "tsv", Points, "tsv", plain},
		{"trips.gz", "", Points, "", plain},
		{"a.csv/trips", "", Points, "", plain},
		{"level.svg", "", Output, "", plain},
	} {
		got, err := kindOf(tc.path, tc.name, tc.role)
		if (err != nil) != (tc.want == "") || err == nil && (got.name != tc.want || got.compression != tc.compression) {
			t.Errorf("kindOf(%q, %q, %s) = %+v, %v", tc.path, tc.name, tc.role, got, err)
		}
	}
}

func compressed(t *testing.T, c compression, data []byte) []byte {
	var packed bytes.Buffer
	w, err := c.compress(&packed, 2)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(data); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func unpack(packed []byte, c compression, bounded bool) (int64, error) {
	d, err := decompress(bytes.NewReader(packed), c, bounded)
	if err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, d)
}

func TestTruncationIsNeverTheEnd(t *testing.T) {
	for _, c := range []compression{gzipped, zstandard} {
		packed := compressed(t, c, []byte(strings.Repeat("x,y\n1,2\n", 100)))
		for n := range len(packed) + 1 {
			size, err := unpack(packed[:n], c, false)
			if whole := n == len(packed); whole != (err == nil) || whole && size != 800 || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%s, %d of %d bytes: %d bytes, %v", c, n, len(packed), size, err)
			}
		}
	}
}

func TestOnlyWhatIsHeldWholeIsBounded(t *testing.T) {
	bomb := bytes.Repeat(compressed(t, zstandard, make([]byte, 1<<20)), freeSize>>20+1)
	if _, err := unpack(bomb, zstandard, true); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("bounded: %v", err)
	}
	if _, err := unpack(bomb, zstandard, false); err != nil {
		t.Errorf("streamed: %v", err)
	}
}

func TestPanicBecomesAnErrorThatNamesTheFile(t *testing.T) {
	err := guard("a.csv", Points, func() error { panic("slice bounds") })
	if err == nil || !strings.HasPrefix(err.Error(), "a.csv: damaged") {
		t.Error(err)
	}
}

func TestLaterFilesCloseWithTheirLastBlock(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a.csv", "b.csv"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("x,y\n1,2\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	table, err := OpenPoints([]string{folder}, Options{}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	var last format.Block
	for b, err := range table.Blocks(t.Context(), format.Request{Columns: []int{0}}) {
		if err != nil {
			t.Fatal(err)
		}
		if last != nil {
			last.Release()
		}
		last = b
	}
	if _, err := last.Decode(); err != nil {
		t.Fatal(err)
	}
	if place := last.Place(0); !strings.HasSuffix(place, "b.csv: line 2") {
		t.Errorf("the last block begins at %s", place)
	}
	file := last.(*block).source.in.File
	_, before := file.Stat()
	last.Release()
	if _, after := file.Stat(); before != nil || after == nil {
		t.Errorf("before release: %v; after: %v", before, after)
	}
}
