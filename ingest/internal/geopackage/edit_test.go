package geopackage_test

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// names counts the values of that column, and runs a script once the first block has been read.
func names(t *testing.T, path, script string) string {
	points, err := ingest.OpenPoints([]string{path}, ingest.Options{Layer: "spots"}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer points.Close()
	seen := map[string]int{}
	for block, err := range points.Blocks(t.Context(), ingest.Request{Columns: []int{1}}) {
		if err != nil {
			return "error: " + err.Error()
		}
		defer block.Release()
		batch, err := block.Decode()
		if err != nil {
			return "error: " + err.Error()
		}
		if len(seen) == 0 {
			editor, _ := sql.Open("sqlite", path)
			_, _ = editor.Exec(script) // it may be locked out
			editor.Close()
		}
		for row := range int(batch.NumRows()) {
			seen[strings.Clone(batch.Column(0).ValueStr(row))]++
		}
		batch.Release()
	}
	return fmt.Sprint(seen)
}

func TestEditDuringARunIsNeverHalfSeen(t *testing.T) {
	for _, tc := range []struct {
		name, journal string
		want          string
	}{
		{"locked out", "delete", "map[old:20003]"},
		{"editor that comes later", "wal", "error: changed while it was being read"},
	} {
		path := formattest.Save(t, "both.gpkg", formattest.Sample(t, "both.gpkg"))
		writer, err := sql.Open("sqlite", path)
		if err == nil {
			_, err = writer.Exec("PRAGMA synchronous = off; PRAGMA journal_mode = " + tc.journal + `;
				WITH RECURSIVE n(i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < 20003)
				INSERT INTO spots(fid) SELECT i FROM n; UPDATE spots SET name = 'old'`)
			writer.Close()
		}
		// A clock with coarse ticks could give the edit the time that the file has.
		if err != nil || os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)) != nil {
			t.Fatal("cannot prepare the file: ", err)
		}
		formattest.Check(t, tc.name, names(t, path, "UPDATE spots SET name = 'new'"), tc.want)
	}
}
