package features

import (
	"fmt"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
)

// Choose returns the position of the layer that is wanted, or of the only one.
func Choose(names []string, wanted string) (int, error) {
	if i := slices.Index(names, wanted); i >= 0 {
		return i, nil
	}
	alike := func(name string) bool { return wanted == "" || strings.EqualFold(name, wanted) }
	if i := slices.IndexFunc(names, alike); i >= 0 && !slices.ContainsFunc(names[i+1:], alike) {
		return i, nil
	}
	return 0, NoSuchLayer(names, wanted)
}

// NoSuchLayer is the error for a choice that is none of the names.
func NoSuchLayer(names []string, wanted string) error {
	switch {
	case len(names) == 0:
		return format.ErrNoLayers
	case wanted == "":
		return AskForLayer(fmt.Sprintf("has %d layers;", len(names)), names)
	}
	return AskForLayer(fmt.Sprintf("has no layer %q;", wanted), names)
}

// AskForLayer follows a cause with the layers to choose from.
func AskForLayer(cause string, names []string) error {
	const most = 200
	list := fmt.Sprintf("%.200q", names[:min(len(names), most)])
	return option.Errorf("%s set %v to one of %s", cause, option.Name("Layer"), strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`))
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
