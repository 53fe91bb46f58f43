package main

import (
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/job"
)

// runJob opens a job and calls do. Unless quiet, it shows notes, progress and a summary.
func runJob(spec job.Spec, quiet bool, do func(*job.Job) error) error {
	start := time.Now()
	bar := progress{start: start}
	// Rows on the terminal are progress enough, and a bar would garble them.
	if !quiet && isTerminal(os.Stderr) && (spec.Output.Path != job.Stdout || !isTerminal(os.Stdout)) {
		spec.Progress = bar.show
	}
	j, err := job.Open(spec)
	if err != nil {
		return err
	}
	defer j.Close()
	if !quiet {
		showNotes(spec.Polygons.Path, j.Layer)
		if passed := j.Points.PassedOver(); len(passed) > 0 {
			fmt.Fprintf(os.Stderr, "passed over %s in no format of points, such as %s\n", plural(int64(len(passed)), "file"), printable(passed[0]))
		}
	}
	err = do(j)
	bar.clear()
	if err == nil && !quiet {
		showRunNotes(j.Notes())
		fmt.Fprintln(os.Stderr, summary(j.Classifier.Stats(), j.Guarded(), time.Since(start)))
	}
	return err
}

func showNotes(path string, layer *polyslab.Layer) {
	for _, note := range layer.Notes {
		fmt.Fprintln(os.Stderr, printable(path+": "+note))
	}
}

func showRunNotes(notes []error) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, message(note))
	}
}

func summary(s polyslab.Stats, guarded int64, took time.Duration) string {
	line := fmt.Sprintf("%s: %s inside, %s outside, %s null", plural(s.Points, "row"), humanize.Comma(s.Inside), humanize.Comma(outside(s)), humanize.Comma(s.Null))
	if s.OutOfRange > 0 {
		line += fmt.Sprintf(" (%s with an impossible longitude or latitude)", humanize.Comma(s.OutOfRange))
	}
	if guarded > 0 {
		line += fmt.Sprintf("; %s given a leading ' for spreadsheets (see --raw-text)", plural(guarded, "text"))
	}
	seconds := max(took.Seconds(), 1e-6)
	return line + fmt.Sprintf("; %.3f s, %s rows/s", seconds, humanize.Comma(int64(float64(s.Points)/seconds)))
}

func outside(s polyslab.Stats) int64 { return s.Points - s.Inside - s.Null }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// progress is a bar that appears once a job has taken long enough to notice.
type progress struct {
	start time.Time
	bar   *progressbar.ProgressBar
}

func (p *progress) show(done, total int64) {
	const patience, frame = 300 * time.Millisecond, 100 * time.Millisecond
	if p.bar == nil {
		if time.Since(p.start) < patience {
			return
		}
		length := total
		if total == 0 {
			length = -1 // a spinner
		}
		p.bar = progressbar.NewOptions64(length, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionThrottle(frame), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	// The bar fails only if the terminal does, which is no reason to stop.
	p.bar.Describe(plural(done, "row"))
	if total > 0 {
		done = min(done, total-1) // the total is an estimate
	}
	p.bar.Set64(done)
}

func (p *progress) clear() {
	if p.bar != nil {
		p.bar.Finish()
	}
}
