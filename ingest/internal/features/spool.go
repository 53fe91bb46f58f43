package features

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/scratch"
)

// inMemory is the most bytes of a stream that Seekable holds without a file.
const inMemory = 1 << 25

// Seekable returns the bytes of an input for random access, and a function to
// call when done with them. A long stream is copied to a temporary file.
func Seekable(in format.Input) (data *io.SectionReader, done func() error, err error) {
	nothing := func() error { return nil }
	if in.File != nil {
		return io.NewSectionReader(in.File, 0, in.Size), nothing, nil
	}
	head := new(bytes.Buffer)
	if in.Size < inMemory {
		head.Grow(int(in.Size) + bytes.MinRead)
		if n, err := head.ReadFrom(io.LimitReader(in, inMemory)); n < inMemory || err != nil {
			return io.NewSectionReader(bytes.NewReader(head.Bytes()), 0, n), nothing, err
		}
	}
	file, err := scratch.Create()
	if err != nil {
		return nil, nil, fmt.Errorf("needs a temporary copy: %w", err)
	}
	size, err := io.Copy(file, io.MultiReader(head, in.Reader))
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return io.NewSectionReader(file, 0, size), file.Close, nil
}
