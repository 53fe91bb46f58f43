package features

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/polyslab/polyslab/ingest/format"
)

// Seekable returns the bytes of an input for random access, and a function to
// call when done with them. A stream is copied to a temporary file.
func Seekable(in format.Input) (data *io.SectionReader, done func() error, err error) {
	if in.File != nil {
		return io.NewSectionReader(in.File, 0, in.Size), func() error { return nil }, nil
	}
	file, err := os.CreateTemp("", "polyslab-")
	if err != nil {
		return nil, nil, fmt.Errorf("needs a temporary copy: %w", err)
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	done = file.Close
	if os.Remove(file.Name()) != nil {
		done = func() error { return errors.Join(file.Close(), os.Remove(file.Name())) }
	}
	size, err := io.Copy(file, in.Reader)
	if err != nil {
		return nil, nil, errors.Join(err, done())
	}
	return io.NewSectionReader(file, 0, size), done, nil
}
