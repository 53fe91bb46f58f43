// Package ingest opens files of polygons and of points in any supported format,
// and starts files of results.
//
// It chooses the format, undoes compression, adds the file's name to every
// error, and turns a reader's panic on a damaged file into an error.
// It may import polyslab, its own subpackages, those of internal,
// the compression libraries and Arrow v18.
package ingest

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options says what a file does not say itself. The zero value suits most files.
type Options = format.Options

// NoHeader is the Options.Header of a table whose first line is a row.
const NoHeader = format.NoHeader

// The parts of a run from file to file.
type (
	// Request says which columns of a [Table] to decode.
	Request = format.Request
	// Block is a run of a table's rows, to be decoded on a worker.
	Block = format.Block
	// Rows is the output for one Block.
	Rows = format.Rows
	// Sink writes a table.
	Sink = format.Sink
)

// ErrInapplicable is in the error for an option that a file's format has no use for.
var ErrInapplicable = format.ErrInapplicable

// Role is what a file is used for.
type Role string

// The roles, as messages name them.
const (
	Polygons Role = "polygons"
	Points   Role = "points"
	Output   Role = "output"
)

// FileError is an error in one file.
type FileError struct {
	Path string
	Role Role
	Err  error
}

func (e *FileError) Error() string {
	// The system's own error would give the name a second time.
	if cause, ok := e.Err.(*fs.PathError); ok && cause.Path == e.Path {
		return fmt.Sprintf("%s: %v", e.Path, cause.Err)
	}
	return fmt.Sprintf("%s: %v", display(e.Path, e.Role), e.Err)
}

func (e *FileError) Unwrap() error { return e.Err }

func display(path string, role Role) string {
	switch {
	case path != Stdin:
		return path
	case role == Output:
		return "standard output"
	}
	return "standard input"
}

// guard runs work on a file, and names the file in its error unless that names
// one already. Decoders that we did not write panic on some damaged files, and a
// mapped file faults if it shrinks; both become errors here.
func guard(path string, role Role, work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged, or in a form that is not supported: %v", cause)
		}
		if _, named := errors.AsType[*FileError](err); err != nil && !named {
			err = &FileError{path, role, err}
		}
	}()
	return work()
}
