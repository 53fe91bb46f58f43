package ingest

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/gdal"
)

// unzip puts the table or map that a zip holds in its place. A zip of
// Shapefiles is left as it is, for their reader.
func (in *input) unzip() error {
	archive, err := features.OpenZip(io.NewSectionReader(in.File, 0, in.Size))
	if archive == nil {
		return err
	}
	var names []string
	for _, file := range archive.File {
		name := file.Name
		if hasExtension(name, "shp") && in.kind.name == "shapefile" {
			return nil
		}
		if isGeodatabase(path.Dir(name)) {
			name = path.Dir(name)
		}
		_, err := kindOf(name, in.options.Format, in.role)
		if base := path.Base(name); err == nil && base[0] != '.' && !strings.HasSuffix(name, "/") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if data := slices.DeleteFunc(slices.Clone(names), isReadMe); len(data) > 0 {
		names = data
	}
	if len(names) == 0 {
		return fmt.Errorf("the zip holds no .shp, nor any other file of %s; the formats are %s", in.role, strings.Join(Names(in.role), ", "))
	}
	chosen := 0
	if len(names) > 1 {
		if chosen, err = features.Choose(names, in.options.Layer); err != nil {
			return err
		}
		in.options.Layer = ""
	}
	in.dataset.Member = names[chosen]
	if in.kind, _ = kindOf(in.dataset.Member, in.options.Format, in.role); isGeodatabase(in.dataset.Member) {
		return nil
	}
	member := archive.File[slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == in.dataset.Member })]
	in.Input = format.Input{Archive: archive, Member: member.Name}
	if in.Reader, err = features.OpenMember(member); err == nil && in.kind.needsPath && in.kind.compression == plain {
		err = in.extract()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	return nil
}

// extract copies the zip's member to a temporary file, which is then read.
func (in *input) extract() error {
	file, err := os.CreateTemp("", "polyslab-*"+strings.ToLower(path.Ext(in.dataset.Member)))
	if err != nil {
		return err
	}
	in.closers = append(in.closers, temporary(file.Name()), file)
	size, err := io.Copy(file, in.Reader)
	in.Input = format.Input{Reader: io.NewSectionReader(file, 0, size), Path: file.Name(), File: file, Size: size}
	in.dataset = gdal.Dataset{Path: file.Name(), CopyOf: in.dataset.Member}
	return err
}

// temporary is the path of a file that closing removes.
type temporary string

func (t temporary) Close() error { return os.Remove(string(t)) }
