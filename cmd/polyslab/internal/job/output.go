package job

import (
	"context"
	"io"

	"github.com/polyslab/polyslab/ingest"
)

// Output says where and how a job writes.
type Output struct {
	Path    string // or Stdout; empty if the job writes no table
	Format  string // by name; empty to go by the extension or, for a stream, to follow the points
	RawText bool   // leave added text that a spreadsheet would run as a formula as it is
}

func (j *Job) chooseTarget() (err error) {
	o := j.spec.Output
	if o.Path == "" {
		return nil
	}
	j.target, err = ingest.NewTarget(o.Path, ingest.Options{Format: o.Format, Workers: j.spec.Options.Workers}, j.Points)
	j.guarded = err == nil && j.target.Spreadsheet() && !o.RawText
	return err
}

// output calls write with the job's output, which appears if write succeeds. Marks
// are columns that the job adds, if any, by which an earlier result of it is known.
func (j *Job) output(ctx context.Context, marks []string, write func(io.Writer) error) error {
	path, inputs := j.spec.Output.Path, j.Inputs()
	switch old := j.Points.SkippedOutput(); {
	case old != "" && path == Stdout:
		inputs = append(inputs, old)
	case old != "" && !j.isResult(old, marks):
		return confirm(old, write)
	}
	return WriteFile(ctx, path, inputs, write)
}
