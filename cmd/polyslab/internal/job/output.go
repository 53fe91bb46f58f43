package job

import (
	"cmp"
	"context"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest"
)

// Output says where and how a job writes.
type Output struct {
	Path    string // or Stdout
	Format  string // by name; empty to go by the extension or, for a stream, to follow the points
	RawText bool   // leave added text that a spreadsheet would run as a formula as it is

	workers int // that compress; 0 for all cores
}

// destination is an open output.
type destination struct {
	io.Writer
	format  *ingest.Format
	guarded bool         // spreadsheets open it, so added text must not look like a formula
	flush   func() error // passes on what a compressor holds, if a reader may be waiting
}

// output calls write with the job's output, which appears if write succeeds. Marks
// are columns that the job adds, if any, by which an earlier result of it is known.
func (j *Job) output(ctx context.Context, marks []string, write func(destination) error) error {
	o := j.spec.Output
	encode, err := o.encoder(j.Points.Format(), write)
	if err != nil {
		return err
	}
	inputs := j.Inputs()
	switch old := j.Points.SkippedOutput(); {
	case old != "" && o.Path == Stdout:
		inputs = append(inputs, old)
	case old != "" && !j.isResult(old, marks):
		return confirm(old, encode)
	}
	return WriteFile(ctx, o.Path, inputs, encode)
}

// encoder adapts write to a stream of bytes. A stream's format defaults to that of the points, if given.
func (o Output) encoder(points *ingest.Format, write func(destination) error) (func(io.Writer) error, error) {
	kind, err := o.kind(points)
	if err != nil {
		return nil, &ingest.FileError{Path: o.Path, Role: ingest.Output, Err: err}
	}
	out := destination{format: kind.Format, flush: func() error { return nil }}
	out.guarded = !o.RawText && (kind.Name == "csv" || kind.Name == "tsv")
	return func(w io.Writer) error {
		compressor, err := kind.Compression.Compress(w, cmp.Or(o.workers, runtime.GOMAXPROCS(0)))
		if err != nil {
			return err
		}
		if out.Writer = w; compressor == nil {
			return write(out)
		}
		if out.Writer = compressor; isStream(o.Path) {
			out.flush = compressor.Flush
		}
		if err := write(out); err != nil {
			return err
		}
		return compressor.Close()
	}, nil
}

func (o Output) kind(points *ingest.Format) (ingest.Kind, error) {
	if ingest.IsJSON(o.Path) && o.Format == "" && points != nil && points.Name == "geojson" {
		o.Format = points.Name
	}
	kind, err := ingest.KindOf(o.Path, o.Format, ingest.Output)
	if err == nil || o.Format != "" || !isStream(o.Path) {
		return kind, err
	}
	if points != nil && points.Create != nil {
		return ingest.Kind{Format: points}, nil
	}
	return ingest.KindOf("", "csv", ingest.Output)
}

// writeTable writes a table that is all in memory to the file called path.
func (out destination) writeTable(path string, schema *arrow.Schema, table arrow.RecordBatch) error {
	const blockRows = 1 << 20
	sink, err := ingest.Create(out.Writer, path, out.format.Create, schema)
	if err != nil {
		return err
	}
	for start := int64(0); start < table.NumRows(); start += blockRows {
		rows := table.NewSlice(start, min(start+blockRows, table.NumRows()))
		write, err := sink.Encode(ingest.Rows{Record: rows})
		if err == nil {
			err = write()
		}
		if rows.Release(); err != nil {
			return err
		}
	}
	return sink.Close()
}
