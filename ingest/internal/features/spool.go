package features

import (
	"errors"
	"fmt"
	"io"

	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/scratch"
)

// Seekable returns the bytes of an input for random access, and a function to
// call when done with them. A stream is copied to a temporary file.
func Seekable(in format.Input) (data *io.SectionReader, done func() error, err error) {
	if in.File != nil {
		return io.NewSectionReader(in.File, 0, in.Size), func() error { return nil }, nil
	}
	file, err := scratch.Create()
	if err != nil {
		return nil, nil, fmt.Errorf("needs a temporary copy: %w", err)
	}
	size, err := io.Copy(file, in.Reader)
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return io.NewSectionReader(file, 0, size), file.Close, nil
}
