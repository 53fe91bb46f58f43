package ingest

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// input is an open file or stream of a known kind.
type input struct {
	format.Input
	kind    Kind
	closers []io.Closer
}

// open opens path, or standard input, as the format called name or else that of its extension.
func open(path, name string, role Role) (*input, error) {
	info, err := stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("is a folder; name a file in it")
	case path != Stdin && info.Mode()&fs.ModeDevice != 0:
		return nil, errors.New("is a device; name a file or a pipe")
	}
	in := new(input)
	if in.kind, err = KindOf(path, name, role); err != nil {
		return nil, err
	}
	file := os.Stdin
	if path != Stdin {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		in.Path, in.closers = path, []io.Closer{file}
	}
	in.Reader = file
	if in.kind.Compression != Plain {
		d, err := decompress(file, in.kind.Compression, role == Polygons || !in.kind.Streams)
		if err != nil {
			in.close()
			return nil, err
		}
		in.Reader, in.closers = d, append(in.closers, d.decoder)
	} else if info.Mode().IsRegular() && atStart(file) {
		in.File, in.Size = file, info.Size()
	}
	return in, nil
}

func stat(path string) (fs.FileInfo, error) {
	if path == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// atStart is false for a standard input of which another program has read a part.
func atStart(file *os.File) bool {
	offset, err := file.Seek(0, io.SeekCurrent)
	return err == nil && offset == 0
}

func (in *input) close() {
	for _, c := range in.closers {
		c.Close() // nothing was written, so nothing can be lost
	}
}
