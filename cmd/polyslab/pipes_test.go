//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// running is the command, reading Arrow from a pipe that stays open.
type running struct {
	*exec.Cmd
	in     io.WriteCloser
	stream *ipc.Writer
	out    io.ReadCloser
	stderr strings.Builder
}

func start(t *testing.T, args ...string) *running {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	r := &running{Cmd: exec.CommandContext(ctx, "polyslab", append(args, "testdata/files/zones.geojson", "-", "--from", "arrows")...)}
	r.Stderr = &r.stderr
	r.in, _ = r.StdinPipe()
	r.out, _ = r.StdoutPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	r.stream = ipc.NewWriter(r.in, ipc.WithSchema(xy))
	r.send(`[{"x":1, "y":1}]`)
	return r
}

var xy = arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Int32}, {Name: "y", Type: arrow.PrimitiveTypes.Int32}}, nil)

// send writes one batch.
func (r *running) send(rows string) error {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, xy, strings.NewReader(rows))
	if err != nil {
		return err
	}
	return r.stream.Write(batch)
}

func TestRowsComeOutWhileThePipeIsOpen(t *testing.T) {
	r := start(t, "classify", "--to", "csv")
	lines := bufio.NewScanner(r.out)
	expect := func(want string) {
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
	expect("x,y,inside")
	expect("1,1,true")
	r.send(`[{"x":15, "y":5}]`)
	expect("15,5,false")
	r.stream.Close()
	r.in.Close()
	if err := r.Wait(); err != nil {
		t.Error(err, r.stderr.String())
	}
}

func TestClosedPipe(t *testing.T) {
	for _, tc := range []struct {
		args   []string
		code   int
		silent bool
	}{
		{[]string{"classify"}, 0, true},
		{[]string{"classify", "--to", "csv.gz"}, 0, true},
		{[]string{"filter", "--fail-if-any"}, 1, false},
	} {
		r := start(t, tc.args...)
		r.out.Close()
		for r.send(`[{"x":1, "y":1}]`) == nil {
		}
		if r.Wait(); r.ProcessState.ExitCode() != tc.code || tc.silent != (r.stderr.Len() == 0) {
			t.Errorf("%v: %v, %q", tc.args, r.ProcessState, &r.stderr)
		}
	}
}

func TestInterruptLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := writeFile(t, filepath.Join(folder, "out.csv"), "old")
	r := start(t, "classify", "-o", path)
	files := func() int {
		entries, _ := os.ReadDir(folder)
		return len(entries)
	}
	for deadline := time.Now().Add(20 * time.Second); files() < 2; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no temporary file appeared")
		}
	}
	r.Process.Signal(syscall.SIGTERM) // a test in the background inherits an ignored SIGINT
	if r.Wait(); r.ProcessState.ExitCode() != 1 || files() != 1 || readFile(t, path) != "old" {
		t.Errorf("%v, %q; %d files, and %q in the old one", r.ProcessState, &r.stderr, files(), readFile(t, path))
	}
}
