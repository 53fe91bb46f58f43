package job

import "runtime/debug"

// collectSoonerFor has the collector run sooner beside a large set of polygons. By default the
// heap may double first, but they are never garbage, and hold no pointers for it to follow.
func collectSoonerFor(vertices int) {
	const large = 4_000_000
	if vertices > large {
		debug.SetGCPercent(max(25*large/vertices, 5))
	}
}
