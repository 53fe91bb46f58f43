// Package format is the contract between package ingest and each file format:
// what a reader is given, and what a source of points and a sink must do.
//
// It may import polyslab, internal/option and Arrow v18, and no format.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/internal/option"
)

// Limits shared by the formats. Past one, a reader refuses with an error that states it.
const (
	MaxDepth     = 256     // nesting of JSON, XML, geometry collections and references
	MaxLine      = 1 << 28 // bytes in one row of a text format
	MaxWholeFile = 1 << 32 // bytes, after decompression, of a file that is held in memory
)

// Input is an open file or stream. Package ingest closes it, and adds its name
// to every error, so a format's errors give only the place, cause and remedy.
type Input struct {
	io.Reader          // the bytes from the start, decompressed
	Path      string   // where it lies, for finding the files beside it; empty for a stream
	File      *os.File // set if it is a regular, uncompressed file, for random access
	Size      int64    // of File
	Archive   fs.FS    // the zip that it is in, or nil
	Member    string   // its name in Archive
}

// Bytes returns the whole input.
func (in Input) Bytes() ([]byte, error) {
	if in.Size <= MaxWholeFile {
		whole := bytes.NewBuffer(make([]byte, 0, in.Size+bytes.MinRead))
		if n, err := whole.ReadFrom(io.LimitReader(in, MaxWholeFile+1)); n <= MaxWholeFile {
			return whole.Bytes(), err
		}
	}
	return nil, fmt.Errorf("larger than the limit of %d GiB; split it into several files", MaxWholeFile>>30)
}

// Options says what a file does not say itself. The zero value suits most files.
type Options struct {
	Format    string         // by name, such as "csv" or "csv.gz"; empty to go by the extension
	Layer     string         // which layer, of a file that has several
	Encoding  string         // of text that is not UTF-8, such as "latin1"
	CRS       string         // of polygons, in place of what the file says
	Edges     polyslab.Edges // in place of what the file declares
	Radius    string         // the attribute that makes discs of Point features
	Tolerance float64        // how far a flattened curve may stray: metres on lon/lat, else the file's units; 0 for the default
	Workers   int            // 0 for all cores
	// Header is the line of a CSV that names its columns, counted from 1, or
	// NoHeader. By default it is found from the table's shape.
	Header int

	// Attributes, if set, says which attributes of polygons are wanted, by name.
	// A reader may leave the others undecoded, as columns of Arrow's null type.
	Attributes func(name string) bool

	// Referenced, if set, is told of each file that is read because the input
	// names it, such as a Tiled template.
	Referenced func(path string)
}

// NoHeader is the Options.Header of a table whose first line is a row. Its columns are named 1, 2 and so on.
const NoHeader = -1

// ErrInapplicable is in the error for an option that the file's format has no use for.
var ErrInapplicable = errors.New("does not apply")

// ErrNoLayers refuses Options.Layer.
var ErrNoLayers = option.Errorf("%v %w, since the file has no layers; leave it out", option.Name("Layer"), ErrInapplicable)

// LayerReader reads a file of polygons.
type LayerReader func(Input, Options) (*polyslab.Layer, error)

// LayerWriter writes rows with the shapes of a layer. Column 0 of the rows is an
// int32 that numbers a polygon, or is null for none.
type LayerWriter func(w io.Writer, layer *polyslab.Layer, rows arrow.RecordBatch) error

// LayerLister names the layers that Options.Layer may choose from.
type LayerLister func(Input, Options) ([]string, error)
