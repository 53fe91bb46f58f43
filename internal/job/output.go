package job

import (
	"context"
	"io"

	"github.com/polyslab/polyslab/ingest"
)

// Output says where and how a job writes.
type Output struct {
	Path    string // or Stdout
	Format  string // by name; empty to go by the extension or, for a stream, to follow the points
	RawText bool   // leave added text that a spreadsheet would run as a formula as it is
}

// destination is an open output.
type destination struct {
	io.Writer
	format  *ingest.Format
	guarded bool         // spreadsheets open it, so added text must not look like a formula
	flush   func() error // passes on what a compressor holds, if a reader may be waiting
}

// output calls write with the job's output, which appears if write succeeds.
func (j *Job) output(ctx context.Context, write func(destination) error) error {
	kind, err := j.outputKind()
	if err != nil {
		return &ingest.FileError{Path: j.spec.Output.Path, Role: ingest.Output, Err: err}
	}
	out := destination{format: kind.Format, flush: func() error { return nil }}
	out.guarded = !j.spec.Output.RawText && (kind.Name == "csv" || kind.Name == "tsv")
	return WriteFile(ctx, j.spec.Output.Path, j.inputs(), func(w io.Writer) error {
		compressor, err := kind.Compression.Compress(w)
		if err != nil {
			return err
		}
		if out.Writer = w; compressor == nil {
			return write(out)
		}
		if out.Writer = compressor; isStream(j.spec.Output.Path) {
			out.flush = compressor.Flush
		}
		if err := write(out); err != nil {
			return err
		}
		return compressor.Close()
	})
}

func (j *Job) outputKind() (ingest.Kind, error) {
	o := j.spec.Output
	kind, err := ingest.KindOf(o.Path, o.Format, ingest.Output)
	if err == nil || o.Format != "" || !isStream(o.Path) {
		return kind, err
	}
	if f := j.Points.Format(); f.Create != nil {
		return ingest.Kind{Format: f}, nil
	}
	return ingest.KindOf("", "csv", ingest.Output)
}
