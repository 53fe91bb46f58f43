package polyslab_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/polyslab/polyslab"

// layers lists the folders from the top down. A package is in the layer of the first
// that holds it, and imports only from that layer and those below. "" is the root package.
var layers = []string{"/cmd", "/bench", "/ingest", "", "/internal", "/index", "/kernel"}

func layerNumber(pkg string) int {
	return slices.IndexFunc(layers, func(folder string) bool {
		return pkg == folder || folder != "" && strings.HasPrefix(pkg, folder+"/")
	})
}

// linked returns what each of our packages links, however indirectly. Ours are without the module's path.
func linked(t *testing.T) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for i := range paths {
			paths[i] = strings.TrimPrefix(paths[i], module)
		}
		packages[paths[0]] = paths[1:]
	}
	return packages
}

func TestImportRules(t *testing.T) {
	packages := linked(t)
	for pkg, dependencies := range packages {
		readsNoFiles := layerNumber(pkg) >= layerNumber("") || pkg == "/ingest/arrow18" || pkg == "/bench"
		for _, dependency := range dependencies {
			_, ours := packages[dependency]
			switch {
			case ours && layerNumber(dependency) < layerNumber(pkg):
				t.Errorf("%s%s links %s, which is above it", module, pkg, dependency)
			case readsNoFiles && (dependency == "/ingest" || strings.HasPrefix(dependency, "/ingest/internal/") ||
				strings.Contains(dependency, "parquet") || strings.Contains(dependency, "sqlite") || strings.HasSuffix(dependency, "/ipc")):
				t.Errorf("%s%s links the file reader %s", module, pkg, dependency)
			case strings.Contains(dependency, "apache/arrow") && (layerNumber(pkg) >= layerNumber("/index") || pkg == "/internal/crs"):
				t.Errorf("%s%s links %s", module, pkg, dependency)
			// Arrow v15's Parquet reader returns no rows, and no error, for some valid files.
			case strings.Contains(dependency, "/v15/parquet") || strings.HasSuffix(dependency, "/v15/arrow/ipc"):
				t.Errorf("%s%s links %s", module, pkg, dependency)
			}
		}
	}
}

func TestTheRootHasAtMostSixSourceFiles(t *testing.T) {
	files, err := filepath.Glob("*.go")
	files = slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	if err != nil || len(files) > 6 {
		t.Errorf("the root has %q; what it is built from belongs under internal", files)
	}
}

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
