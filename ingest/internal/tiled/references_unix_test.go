//go:build unix

package tiled

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/formattest"
)

// Opening a pipe that nobody writes to would block for ever.
func TestReferenceToAPipeIsNeverOpened(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "lost.tsx")
	if err := unix.Mkfifo(pipe, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(pipe, filepath.Join(dir, "link.tx")); err != nil {
		t.Fatal(err)
	}
	for _, object := range []string{`<object gid="60"/>`, `<object template="link.tx"/>`, `<object template="` + pipe + `"/>`} {
		_, err := ReadLayer(input(dir, tmx("orthogonal", object)), format.Options{})
		formattest.Refused(t, err, "not a regular file")
	}
}
