package features

import (
	"fmt"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
)

// Choose returns the position of the layer that is wanted, or of the only one.
// There must be at least one.
func Choose(names []string, wanted string) (int, error) {
	if i := slices.Index(names, wanted); i >= 0 {
		return i, nil
	}
	list := fmt.Sprintf("%q", names)
	list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`)
	alike := func(name string) bool { return wanted == "" || strings.EqualFold(name, wanted) }
	switch i := slices.IndexFunc(names, alike); {
	case i >= 0 && !slices.ContainsFunc(names[i+1:], alike):
		return i, nil
	case wanted == "":
		return 0, option.Errorf("has %d layers; set %v to one of %s", len(names), option.Name("Layer"), list)
	}
	return 0, option.Errorf("has no layer %q; set %v to one of %s", wanted, option.Name("Layer"), list)
}

// CRS picks from the two ways in which a file may give its coordinate system:
// the authority's code if it is one we know, and otherwise the definition. That
// also wins if it has a shift to WGS 84 of its own, which the code would lose.
func CRS(authority string, code int64, definition string) string {
	if own, _ := crs.Parse(definition); own != nil && own.HasShift() {
		return definition
	}
	if code <= 0 || strings.EqualFold(authority, "none") {
		return definition
	}
	name := fmt.Sprintf("%s:%d", strings.ToUpper(authority), code)
	if _, err := crs.Parse(name); err != nil && definition != "" {
		return definition
	}
	return name
}
