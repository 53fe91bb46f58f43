package ingest

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/gdal"
	"github.com/polyslab/polyslab/internal/option"
)

// input is an open file or stream of a known kind.
type input struct {
	format.Input
	kind    kind
	role    Role
	options Options      // those that are left for the format
	dataset gdal.Dataset // where GDAL finds the same bytes; empty if it cannot
	notes   []string     // on what GDAL would pass over in silence
	watched []watch
	closers []io.Closer
}

// watch is a file as it was when reading began.
type watch struct {
	stat func() (fs.FileInfo, error)
	was  fs.FileInfo
}

// open opens path, or standard input, for one of our own readers.
func open(path string, o Options, role Role) (*input, error) {
	in, err := identify(path, o, role)
	if err != nil {
		return nil, err
	}
	if in.kind.foreign() {
		err = in.convert()
	}
	if err = cmp.Or(err, in.checkOptions()); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// identify opens path and finds its format: the one that the options name, or else that of its extension.
func identify(path string, o Options, role Role) (*input, error) {
	info, err := stat(path)
	switch {
	case err != nil:
		return nil, err
	case path != Stdin && info.Mode()&fs.ModeDevice != 0:
		return nil, errors.New("is a device; name a file or a pipe")
	}
	in := &input{role: role, options: o}
	if in.kind, err = kindOf(path, o.Format, role); err != nil {
		return nil, err
	}
	if info.IsDir() {
		in.kind.codec, in.dataset.Path = find("gdb", role), path // a listing yields no other folder
		return in, nil
	}
	if err := in.unpack(path, info); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *input) unpack(path string, info fs.FileInfo) (err error) {
	file := os.Stdin
	if path != Stdin {
		if file, err = os.Open(path); err != nil {
			return err
		}
		in.Path, in.closers = path, []io.Closer{file}
	}
	in.Reader = file
	regular := info.Mode().IsRegular() && atStart(file)
	if regular {
		in.watch(file.Stat)
		for _, sidecar := range Sidecars(path) {
			if in.kind.name != "geopackage" { // whose reader sees one moment of its log
				in.watch(func() (fs.FileInfo, error) { return os.Stat(sidecar) })
			}
		}
	}
	if regular && in.kind.compression == plain {
		in.File, in.Size, in.dataset.Path = file, info.Size(), in.Path
		if hasExtension(path, "zip") {
			if err := in.unzip(); err != nil {
				return err
			}
		}
	}
	if in.kind.compression != plain { // the file, or its member
		d, err := decompress(in.Reader, in.kind.compression, in.role == Polygons || !in.kind.streams)
		if err != nil {
			return err
		}
		in.Reader, in.dataset.Path, in.closers = d, "", append(in.closers, d)
	}
	if regular && in.options.Format == "" {
		in.recognise(cmp.Or(in.dataset.Member, path))
	}
	return nil
}

// recognise tells apart the formats that share the extension of name.
func (in *input) recognise(name string) {
	var head []byte
	for _, s := range signatures {
		if !hasExtension(name, s.extension) {
			continue
		}
		if head == nil {
			buffered := bufio.NewReader(in.Reader)
			head, _ = buffered.Peek(1024) // an error comes again when the file is read
			in.Reader = buffered
		}
		if regexp.MustCompile(s.pattern).Match(head) {
			in.kind.codec = find(s.name, in.role)
			return
		}
	}
}

// convert puts what GDAL makes of the input in its place.
func (in *input) convert() error {
	if in.dataset.Path == "" {
		return errors.New("GDAL reads this format, and needs a file for it; give the path of one that is not compressed")
	}
	in.dataset.Driver = in.kind.driver
	if in.File != nil {
		in.Reader = io.NewSectionReader(in.File, 0, in.Size)
	}
	in.notes = in.dataset.Notes(in.Reader)
	stream, err := in.dataset.Open(in.options.Layer, in.role == Points)
	if err != nil {
		return err
	}
	in.Input, in.closers = format.Input{Reader: stream}, append(in.closers, stream)
	if in.kind.codec = find("flatgeobuf", in.role); stream.CSV {
		in.kind.codec = find("csv", in.role)
	}
	in.options.Layer, in.options.Encoding = "", ""
	return nil
}

func (in *input) checkOptions() error {
	switch c, o := in.kind, in.options; {
	case o.Layer != "" && c.layers == nil && !(c.columns && in.role == Polygons):
		return format.ErrNoLayers
	case o.Header != 0 && !c.cells:
		return option.Errorf("%v %w, since %s has no header; leave it out", option.Name("Header"), ErrInapplicable, c.name)
	}
	return nil
}

func (in *input) watch(stat func() (fs.FileInfo, error)) {
	if was, err := stat(); err == nil {
		in.watched = append(in.watched, watch{stat, was})
	}
}

// explain returns the outcome of some reading, which is a failure if the file
// has changed meanwhile: whatever was made of it, or found wrong with it, is void.
func (in *input) explain(err error) error {
	for _, w := range in.watched {
		if now, err := w.stat(); err == nil && (now.Size() != w.was.Size() || !now.ModTime().Equal(w.was.ModTime())) {
			return errors.New("changed while it was being read; run again when nothing is writing to it, or on a copy")
		}
	}
	return err
}

// read runs work on the file's bytes, under guard.
func (in *input) read(path string, work func() error) error {
	return guard(path, in.role, func() error { return in.explain(guard(path, in.role, work)) })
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
	for _, c := range slices.Backward(in.closers) {
		c.Close() // nothing was written, so nothing can be lost
	}
}
