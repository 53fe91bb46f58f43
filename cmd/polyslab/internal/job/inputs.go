package job

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/polyslab/polyslab/ingest"
)

// The functions here keep an output from destroying an input.

// spare fails if old, the file at path, is one of inputs or a sidecar of one.
func spare(inputs []string, path string, old fs.FileInfo) error {
	is := func(input string) bool {
		info, err := stat(input, os.Stdin)
		return err == nil && info.Mode().IsRegular() && os.SameFile(info, old)
	}
	name := filepath.Base(followLinks(path))
	for _, input := range inputs {
		if is(input) {
			return fmt.Errorf("is also the input %s; write to another file", input)
		}
		for _, sidecar := range ingest.Sidecars(input) {
			folder, usual := filepath.Split(sidecar)
			if is(sidecar) || strings.EqualFold(name, usual) && is(folder+name) {
				return fmt.Errorf("is a part of the input %s; write to another file", input)
			}
		}
	}
	return nil
}

func (j *Job) spareInputs() error {
	path := j.spec.Output.Path
	if old, err := stat(path, os.Stdout); err == nil {
		if err := spare(j.Inputs(), path, old); err != nil {
			return &ingest.FileError{Path: path, Role: ingest.Output, Err: err}
		}
	}
	return nil
}

// isResult reports whether the old output at path has all of some columns that the points lack.
func (j *Job) isResult(path string, columns []string) bool {
	allIn := func(schema interface{ HasField(string) bool }) bool {
		return !slices.ContainsFunc(columns, func(name string) bool { return !schema.HasField(name) })
	}
	if allIn(j.Points.Schema()) {
		return false
	}
	read := ingest.Options{Format: j.spec.Output.Format}
	if old, err := ingest.OpenPoints([]string{path}, read, ""); err == nil {
		defer old.Close()
		return allIn(old.Schema())
	}
	old, err := ingest.ReadLayer(path, read) // counts may have their shapes
	return err == nil && old.Attributes != nil && allIn(old.Attributes.Schema())
}

var errMayBeInput = errors.New("lies in the folder of points and may be one of them; write to another file, or remove it first if it is an earlier result")

// confirm stands in for writing to a file that may be an input. It leaves the
// file alone, and succeeds if that holds the very bytes that write gives.
func confirm(path string, write func(io.Writer) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	old := &comparer{old: bufio.NewReaderSize(file, 1<<16)}
	if err := write(old); err != nil && !old.differs.Load() {
		return err
	}
	if _, err := old.old.Peek(1); old.differs.Load() || err != io.EOF {
		return &ingest.FileError{Path: path, Role: ingest.Output, Err: errMayBeInput}
	}
	return nil
}

// comparer is a writer that fails at the first byte that old does not have.
type comparer struct {
	old     *bufio.Reader
	differs atomic.Bool // a compressor writes from a goroutine of its own
}

func (c *comparer) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, c.old.Size()) {
		if have, _ := c.old.Peek(len(piece)); !bytes.Equal(have, piece) {
			c.differs.Store(true)
			return 0, errMayBeInput
		}
		c.old.Discard(len(piece))
	}
	return len(p), nil
}
