package serve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/polyslab/polyslab"
)

// discards returns a note for each column of which a counter could not read some values.
func discards(counter *polyslab.Counter) (notes []error) {
	discarded := counter.Discarded()
	for _, name := range slices.Sorted(maps.Keys(discarded)) {
		notes = append(notes, fmt.Errorf("column %q: discarded %d of its values, which could not be read", name, discarded[name]))
	}
	return notes
}
