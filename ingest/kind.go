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

// Format is one line of the table of formats. A nil function is a role that it cannot play.
type Format struct {
	Name       string
	Extensions string // in lower case, without dots, separated by spaces
	Streams    bool   // its points are read a block at a time, so any size will do
	Text       bool   // it decodes as float64 the values that are asked for as numbers
	Decodes    bool   // its sinks take a dictionary of strings for a column that was declared as strings
	ReadLayer  format.LayerReader
	Layers     format.LayerLister
	Open       format.SourceOpener
	Create     format.SinkCreator
	CreateAt   func(names coords.Names, crs, assumed string) format.SinkCreator // for a format that must know where the coordinates are
	WriteLayer format.LayerWriter
}

func (f *Format) plays(role Role) bool {
	return role == Polygons && f.ReadLayer != nil || role == Points && f.Open != nil || role == Output && f.Create != nil
}

func (f *Format) answersTo(word string) bool {
	return word == f.Name || slices.Contains(strings.Fields(f.Extensions), word)
}

// Names lists the formats that can play a role.
func Names(role Role) (names []string) {
	for i := range formats {
		if formats[i].plays(role) {
			names = append(names, formats[i].Name)
		}
	}
	return names
}

// Kind is a format and the compression around it.
type Kind struct {
	*Format
	Compression Compression
}

// KindOf returns the kind called name, such as "csv" or "csv.gz". If name is
// empty it goes by the extensions of path. Letter case does not matter.
func KindOf(path, name string, role Role) (Kind, error) {
	word, compression := splitExtension(path)
	if name != "" {
		var named Compression
		if word, named = splitExtension("." + name); named != Plain {
			compression = named
		}
	}
	for i := range formats {
		if f := &formats[i]; f.plays(role) && f.answersTo(word) {
			return Kind{f, compression}, nil
		}
	}
	choices := strings.Join(Names(role), ", ")
	switch {
	case name != "":
		return Kind{}, fmt.Errorf("%q is not a format for %s; choose one of %s", name, role, choices)
	case word == "":
		return Kind{}, option.Errorf("no extension tells the format; set %v to one of %s", option.Name("Format"), choices)
	}
	return Kind{}, option.Errorf("the extension .%s is not that of a format for %s; rename the file, or set %v to one of %s", word, role, option.Name("Format"), choices)
}

// splitExtension returns the extension of path in lower case and without its dot,
// looking past one that names a compression.
func splitExtension(path string) (string, Compression) {
	path = strings.ToLower(path)
	compression := Plain
	switch ext := filepath.Ext(path); ext {
	case ".gz", ".gzip":
		path, compression = strings.TrimSuffix(path, ext), Gzip
	case ".zst", ".zstd":
		path, compression = strings.TrimSuffix(path, ext), Zstd
	}
	return strings.TrimPrefix(filepath.Ext(path), "."), compression
}

// Sidecars lists the files that may lie beside path and hold a part of its data.
// Their letter case may differ.
func Sidecars(path string) (paths []string) {
	switch extension := filepath.Ext(path); strings.ToLower(extension) {
	case ".shp":
		for _, other := range [...]string{".shx", ".dbf", ".prj", ".cpg"} {
			paths = append(paths, strings.TrimSuffix(path, extension)+other)
		}
	case ".gpkg":
		paths = []string{path + "-wal", path + "-journal"}
	}
	return paths
}

// IsJSON reports whether path has the extension .json, which JSON Lines and GeoJSON share.
func IsJSON(path string) bool {
	word, _ := splitExtension(path)
	return word == "json"
}
