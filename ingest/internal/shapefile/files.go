package shapefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// files is where a Shapefile's parts are: in a zip, or beside the .shp.
type files struct {
	shp     *io.SectionReader // if it is not in a zip
	zip     *zip.Reader
	stem    string // the path of the .shp without its extension
	closers []func() error
}

func openFiles(in format.Input) (f *files, err error) {
	data, done, err := features.Seekable(in)
	if err != nil {
		return nil, err
	}
	f = &files{closers: []func() error{done}}
	switch f.zip, err = features.OpenZip(data); {
	case err != nil:
		return nil, errors.Join(err, f.close())
	case f.zip != nil:
	case in.File == nil || in.Path == "":
		return nil, errors.Join(errors.New("a .shp needs the files beside it; give its path uncompressed, or a zip of them all"), f.close())
	default:
		f.shp, f.stem = data, strings.TrimSuffix(in.Path, filepath.Ext(in.Path))
	}
	return f, nil
}

func (f *files) close() (err error) {
	for _, done := range f.closers {
		err = errors.Join(err, done())
	}
	return err
}

// layers returns the stems of the Shapefiles in the zip, and their names, which
// have their folders only if they would otherwise be alike.
func (f *files) layers() (stems, names []string) {
	uses := map[string]int{}
	for _, member := range f.zip.File {
		name := strings.ReplaceAll(member.Name, `\`, "/")
		// macOS adds a ._ twin for every file.
		if strings.EqualFold(path.Ext(name), ".shp") && !strings.HasPrefix(path.Base(name), "._") {
			n := len(name) - len(".shp")
			stems, names = append(stems, member.Name[:n]), append(names, name[:n])
			uses[path.Base(name[:n])]++
		}
	}
	for i, name := range names {
		if uses[path.Base(name)] == 1 {
			names[i] = path.Base(name)
		}
	}
	return stems, names
}

// choose picks a layer of a zip.
func (f *files) choose(layer string) error {
	if f.zip == nil && layer != "" {
		return format.ErrNoLayers
	} else if f.zip == nil {
		return nil
	}
	stems, names := f.layers()
	if len(names) == 0 {
		return errors.New("the zip holds no .shp; unzip it, and name the file in it")
	}
	i, err := features.Choose(names, layer)
	if err == nil {
		f.stem = stems[i]
	}
	return err
}

// open returns the part with an extension, in any letter case, or nil if there is none.
func (f *files) open(extension string) (data *io.SectionReader, err error) {
	switch {
	case f.zip != nil:
		data, err = f.unzip(f.stem + extension)
	case extension == ".shp":
		return f.shp, nil
	default:
		data, err = f.beside(extension)
	}
	if err != nil {
		return nil, fmt.Errorf("its %s: %w", extension, err)
	}
	return data, nil
}

func (f *files) beside(extension string) (*io.SectionReader, error) {
	name := f.stem + extension
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := os.ReadDir(filepath.Dir(name)) // a folder that cannot be listed shows no other spelling
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), filepath.Base(name)) {
				name = filepath.Join(filepath.Dir(name), entry.Name())
				info, err = os.Stat(name)
				break
			}
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	f.closers = append(f.closers, file.Close)
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// stream returns the size of a part that is read only from start to end, and a
// function that opens it, or nil if there is none. A zip's member needs no copy.
func (f *files) stream(extension string) (open func() (io.Reader, error), size int64, err error) {
	if f.zip != nil {
		open, size = f.member(f.stem + extension)
		return open, size, nil
	}
	data, err := f.beside(extension)
	if data == nil || err != nil {
		return nil, 0, err
	}
	return func() (io.Reader, error) { return io.NewSectionReader(data, 0, data.Size()), nil }, data.Size(), nil
}

func (f *files) unzip(name string) (*io.SectionReader, error) {
	open, size := f.member(name)
	if open == nil {
		return nil, nil
	}
	r, err := open()
	if err != nil {
		return nil, err
	}
	data, done, err := features.Seekable(format.Input{Reader: r, Size: size})
	if err == nil {
		f.closers = append(f.closers, done)
	}
	return data, err
}

func (f *files) member(name string) (open func() (io.Reader, error), size int64) {
	var member *zip.File
	for _, m := range f.zip.File {
		if m.Name == name || member == nil && strings.EqualFold(m.Name, name) {
			member = m
		}
	}
	if member == nil {
		return nil, 0
	}
	return func() (io.Reader, error) { return features.OpenMember(member) }, int64(member.UncompressedSize64)
}

// text returns the contents of a small part, or "" if there is none.
func (f *files) text(extension string) (string, error) {
	const limit = 1 << 20
	data, err := f.open(extension)
	if data == nil || err != nil {
		return "", err
	}
	if data.Size() > limit {
		return "", fmt.Errorf("its %s is longer than the limit of %d MiB", extension, limit>>20)
	}
	r, _, err := text.Decode(data, "")
	if err != nil {
		return "", err
	}
	whole, err := io.ReadAll(r)
	return strings.Trim(string(whole), " \t\r\n\x00"), err
}
