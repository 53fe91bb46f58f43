package polyslab_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheGoInTheREADMEIsFromARunningExample(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	examples, err := os.ReadFile("example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	_, code, found := strings.Cut(string(readme), "```go\n")
	if code, _, _ = strings.Cut(code, "```"); !found {
		t.Fatal("the README has no Go")
	}
	for line := range strings.Lines(regexp.MustCompile(` //.*`).ReplaceAllString(code, "")) {
		if !strings.Contains(string(examples), line) {
			t.Errorf("no example has the line %q", line)
		}
	}
}
