package ingest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/option"
)

// codec is one line of the table of formats. A nil function is a role that it cannot play.
type codec struct {
	name       string
	extensions string // in lower case, without dots, separated by spaces
	driver     string // GDAL's, which reads the format if we do not, and its curves if we do
	streams    bool   // its points are read a block at a time, so any size will do
	needsPath  bool   // its reader cannot look into a zip
	text       bool   // it decodes as float64 the values that are asked for as numbers
	cells      bool   // it has a header, and spreadsheets open it
	columns    bool   // Options.Layer names its column of polygons
	decodes    bool   // its sinks take a dictionary of strings for a column that was declared as strings
	ipc        bool   // it is a form of Arrow's own
	repeats    bool   // its sink that copies honours Rows.From
	readLayer  format.LayerReader
	layers     format.LayerLister
	open       format.SourceOpener
	create     format.SinkCreator
	createAt   func(names coords.Names, crs, assumed string) format.SinkCreator // for a format that must know where the coordinates are
	writeLayer format.LayerWriter
	joins      func(first, next format.Source) bool // whether a copy can hold both, if equal columns are not enough
}

// foreign reports whether only GDAL reads the format.
func (c *codec) foreign() bool { return c.driver != "" && c.readLayer == nil }

func (c *codec) plays(role Role) bool {
	if role == Output {
		return c.create != nil
	}
	return role == Polygons && c.readLayer != nil || role == Points && c.open != nil || c.foreign()
}

// find returns the format with a name or an extension, or nil.
func find(word string, role Role) *codec {
	for i := range formats {
		if c := &formats[i]; c.plays(role) && (word == c.name || slices.Contains(strings.Fields(c.extensions), word)) {
			return c
		}
	}
	return nil
}

// Names lists the formats that can play a role.
func Names(role Role) (names []string) {
	for i := range formats {
		if formats[i].plays(role) {
			names = append(names, formats[i].name)
		}
	}
	return names
}

// CheckFormat fails unless name, such as "csv" or "csv.gz", is a format that can
// play a role. If name is empty it goes by the extensions of path.
func CheckFormat(path, name string, role Role) error {
	_, err := kindOf(path, name, role)
	return err
}

// kind is a format and the compression around it.
type kind struct {
	*codec
	compression compression
}

// kindOf returns the kind called name or else that of path. Letter case does not matter.
func kindOf(path, name string, role Role) (kind, error) {
	word, around := splitExtension(path)
	if name != "" {
		var named compression
		if word, named = splitExtension("." + name); named != plain {
			around = named
		}
	}
	if c := find(word, role); c != nil {
		return kind{c, around}, nil
	}
	choices := strings.Join(Names(role), ", ")
	switch {
	case name != "":
		return kind{}, fmt.Errorf("%q is not a format for %s; choose one of %s", name, role, choices)
	case word == "":
		return kind{}, option.Errorf("no extension tells the format; set %v to one of %s", option.Name("Format"), choices)
	}
	return kind{}, option.Errorf("the extension .%s is not that of a format for %s; set %v to one of %s", word, role, option.Name("Format"), choices)
}

// splitExtension returns the extension of path in lower case and without its dot,
// looking past one that names a compression.
func splitExtension(path string) (string, compression) {
	path = strings.ToLower(filepath.Clean(path))
	around := plain
	switch ext := filepath.Ext(path); ext {
	case ".gz", ".gzip":
		path, around = strings.TrimSuffix(path, ext), gzipped
	case ".zst", ".zstd":
		path, around = strings.TrimSuffix(path, ext), zstandard
	}
	return strings.TrimPrefix(filepath.Ext(path), "."), around
}

func hasExtension(path, want string) bool {
	word, _ := splitExtension(path)
	return word == want
}

// sidecars has, for an extension, what takes its place in the names of the file's other parts.
var sidecars = map[string][]string{
	".shp":  {".shx", ".dbf", ".prj", ".cpg"},
	".gpkg": {".gpkg-wal", ".gpkg-journal"},
	".tab":  {".dat", ".map", ".id"},
	".mif":  {".mid"},
}

// Sidecars lists the files that may lie beside path and hold a part of its data.
// Their letter case may differ.
func Sidecars(path string) (paths []string) {
	extension := filepath.Ext(path)
	for _, other := range sidecars[strings.ToLower(extension)] {
		paths = append(paths, strings.TrimSuffix(path, extension)+other)
	}
	return paths
}
