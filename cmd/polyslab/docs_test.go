//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// example matches a block of commands in a page, with the optional mark before
// it and the optional output after it.
var example = regexp.MustCompile("(?ms)(?:^<!-- run by (\\S+) -->\n+)?^```sh\n(.*?)^```\n(?:\n*```text\n(.*?)^```$)?")

// TestDocs runs the sh blocks of each page, in order, in a folder that holds a
// copy of testdata. A text block right after one is its standard output, in which
// ... stands for anything. A block that follows the line <!-- run by PATH --> is
// left to that file of the repository.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	readme, _ := filepath.Glob(filepath.Join(root, "README.md"))
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	for _, page := range append(pages, readme...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			if err := os.CopyFS(filepath.Join(folder, "testdata"), os.DirFS(filepath.Join(root, "testdata"))); err != nil {
				t.Fatal(err)
			}
			text := readFile(t, page)
			found := example.FindAllStringSubmatch(text, -1)
			if blocks := regexp.MustCompile("```(sh|bash|shell|console)\\b").FindAllString(text, -1); len(blocks) != len(found) {
				t.Errorf("%d blocks of commands, of which %d begin a line with ```sh", len(blocks), len(found))
			}
			for _, match := range found {
				if runner, script, want := match[1], match[2], match[3]; runner == "" {
					runExample(t, folder, script, want)
				} else if _, err := os.Stat(filepath.Join(root, runner)); err != nil {
					t.Errorf("nothing runs\n%s%v", script, err)
				}
			}
		})
	}
}

func runExample(t *testing.T, folder, script, want string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", strings.ReplaceAll(script, "go run ./cmd/polyslab", "polyslab"))
	shell.Dir, shell.Stderr, shell.WaitDelay = folder, &stderr, time.Second
	got, err := shell.Output()
	if err != nil {
		t.Fatalf("%s%v\n%s", script, err, &stderr)
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*")
	if want != "" && !regexp.MustCompile(`(?s)\A`+pattern+`\z`).Match(got) {
		t.Errorf("%sprinted\n%s\nbut the page says\n%s", script, got, want)
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	var docs string
	for _, page := range pages {
		docs += readFile(t, page)
	}
	for _, command := range newParser("").Model.Children {
		for _, flag := range command.Flags {
			if !command.Hidden && !flag.Hidden && !regexp.MustCompile("--"+flag.Name+`[^\w-]`).MatchString(docs) {
				t.Errorf("no page mentions %s --%s", command.Name, flag.Name)
			}
		}
	}
}
