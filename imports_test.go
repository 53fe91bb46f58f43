package polyslab_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/polyslab/polyslab"

// dependencies returns everything that a package links, however indirectly.
func dependencies(t *testing.T, pkg string) []string {
	t.Helper()
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", pkg).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", pkg, err)
	}
	return strings.Fields(string(out))
}

func TestImportRules(t *testing.T) {
	// Our packages that each may link, beside itself.
	core := []string{"", "/kernel", "/index", "/internal/coords", "/internal/crs", "/internal/decimal", "/internal/option", "/internal/wkb", "/internal/wkt"}
	for pkg, allowed := range map[string][]string{
		"/kernel":         nil,
		"/index":          {"/kernel"},
		"/internal/crs":   {"/internal/option"},
		"":                core,
		"/ingest/arrow18": core,
		"/bench":          append(core, "/internal/oracle"),
	} {
		for _, dependency := range dependencies(t, "."+pkg) {
			ours, isOurs := strings.CutPrefix(dependency, module)
			readsFiles := strings.Contains(dependency, "parquet") || strings.Contains(dependency, "sqlite") || strings.HasSuffix(dependency, "/ipc")
			if readsFiles || isOurs && ours != pkg && !slices.Contains(allowed, ours) {
				t.Errorf("%s%s links %s", module, pkg, dependency)
			}
		}
	}
}

// Arrow v15's Parquet reader returns no rows, and no error, for some valid files.
func TestNothingLinksTheReadersOfArrow15(t *testing.T) {
	for _, dependency := range dependencies(t, "./...") {
		if strings.Contains(dependency, "/v15/parquet") || strings.HasSuffix(dependency, "/v15/arrow/ipc") {
			t.Errorf("%s is linked", dependency)
		}
	}
}
