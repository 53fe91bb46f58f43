package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// root is the module's folder.
const root = "../.."

// TestMain puts the test binary on PATH as polyslab.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"polyslab": main}) }

// TestScripts runs each script in a folder that also holds testdata/files.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			sample, err := filepath.Abs(filepath.Join(root, "testdata"))
			env.Setenv("SAMPLE", sample)
			return errors.Join(err, os.CopyFS(env.WorkDir, os.DirFS("testdata/files")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command "exits CODE PROGRAM ARGUMENT...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if failure, ok := ts.Exec(args[1], args[2:]...).(*exec.ExitError); ok {
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// table runs the command with a kernel, or "" for the default, and returns the rows of its CSV.
func table(t *testing.T, kernel string, args ...string) [][]string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command("polyslab", append(args, "--to", "csv")...)
	if command.Stderr = &stderr; kernel != "" {
		command.Env = append(os.Environ(), "POLYSLAB_KERNEL="+kernel)
	}
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	rows, err := csv.NewReader(bytes.NewReader(stdout)).ReadAll()
	if err != nil {
		t.Fatalf("%v: %v", command, err)
	}
	return rows[1:]
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
