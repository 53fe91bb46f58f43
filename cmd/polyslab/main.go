// Command polyslab finds which polygons hold which points, from file to file.
//
// It holds the flags, messages, progress bar and exit codes, and no logic.
// It may import any package of this module.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
	_ "time/tzdata" // for periods in a column's own zone, on systems that have no zones

	"github.com/alecthomas/kong"

	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/kernel"
)

// newParser knows every command, or just the one called only if there is such a one:
// describing them all to kong would take longer than a small job does. A command's
// type lies in the file of its name and has the method Run(context.Context) error.
func newParser(only string) *kong.Kong {
	options := []kong.Option{
		kong.Name("polyslab"), kong.Description(description),
		kong.WithHyphenPrefixedParameters(true), // --offset -3,4
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.Vars{"version": "polyslab " + versionText()}, formatVars(),
	}
	var commands []kong.Option
	for _, c := range []struct {
		name, help string
		flags      any
		tags       string
	}{
		{"classify", "Add a column that says whether each point is inside a polygon.", new(classifyCommand), ""},
		{"filter", "Keep only the points that are inside, or only those outside.", new(filterCommand), ""},
		{"count", "Count the points in each polygon.", new(countCommand), ""},
		{"bench", "Time polyslab, or a classic method, on your polygons.", new(benchCommand), ""},
		{"inspect", "Describe a file of polygons or of points, or explain the answer for one point.", new(inspectCommand), ""},
		{"plot", "Draw the polygons and the points as a PNG.", new(plotCommand), ""},
		{"view", "Serve a page on which to click regions and draw loops.", new(viewCommand), ""},
		{"serve", "Answer the Python package on standard input and output.", new(serveCommand), "hidden"},
	} {
		command := kong.DynamicCommand(c.name, c.help, "", c.flags, c.tags)
		if commands = append(commands, command); c.name == only {
			commands = []kong.Option{command}
			break
		}
	}
	return kong.Must(new(struct {
		Version kong.VersionFlag `help:"Show the version."`
	}), append(options, commands...)...)
}

const description = `Find which polygons hold which points, exactly and fast.

Examples:

    polyslab classify countries.geojson cities.csv --keep name
    polyslab filter park.geojson tracks/ -o in-park.parquet
    polyslab count zones.zip trips.parquet --keep zone --sum fare -o fares.csv
    polyslab inspect zones.zip`

const (
	exitFailure = 1
	exitUsage   = 2
)

// version is set by the linker in a release.
var version string

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) == 0 {
		fmt.Fprintf(os.Stderr, "%s\n\nSee \"polyslab --help\".\n", description)
		return exitUsage
	}
	if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	command, err := newParser(args[0]).Parse(args)
	if err == nil {
		err = refuseRepeats(command)
	}
	if err != nil {
		help := "polyslab"
		if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context != nil && failed.Context.Selected() != nil {
			help += " " + failed.Context.Selected().Name
		} else if command != nil && command.Selected() != nil {
			help += " " + command.Selected().Name
		}
		fmt.Fprintf(os.Stderr, "polyslab: %s\nSee \"%s --help\".\n", message(err), help)
		return exitUsage
	}

	if _, err := kernel.Active(); err != nil {
		fmt.Fprintln(os.Stderr, "polyslab:", message(err))
		return exitUsage
	}

	ctx, stop := interruptible()
	defer stop()
	command.BindTo(ctx, (*context.Context)(nil))
	switch err := command.Run(); {
	case err == nil || closedPipe(err):
		return 0
	case ctx.Err() != nil:
		return interrupted()
	default:
		if fmt.Fprintln(os.Stderr, "polyslab:", message(err)); errors.Is(err, ingest.ErrInapplicable) {
			return exitUsage
		}
		return exitFailure
	}
}

// refuseRepeats fails if a flag that has one value was given two, of which kong would keep the last.
func refuseRepeats(command *kong.Context) error {
	given := map[*kong.Flag]bool{}
	for _, step := range command.Path {
		if flag := step.Flag; flag != nil && !flag.IsCumulative() && !flag.IsBool() {
			if given[flag] {
				return fmt.Errorf("--%s takes one value, but is given twice; keep one, or make a run for each", flag.Name)
			}
			given[flag] = true
		}
	}
	return nil
}

// interruptible returns a context that Ctrl-C ends. Work that cannot notice,
// such as a read from a silent pipe, gets a moment and is then cut short.
func interruptible() (context.Context, func()) {
	const grace = 500 * time.Millisecond
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error we can see
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signals = append(signals, s)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	disarm := context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		os.Exit(interrupted())
	})
	return ctx, func() { disarm(); stop() }
}

func interrupted() int {
	fmt.Fprintln(os.Stderr, "polyslab: interrupted")
	return exitFailure
}

// closedPipe reports whether the reader of our output has left, as head does.
func closedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // Windows' codes
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
