// Package kernel decides which side of a set of edges each point lies on.
//
// It works on float64 slices and knows nothing of files, Arrow or goroutines.
// It may import the standard library and golang.org/x/sys/cpu, and no other
// package of this module.
package kernel

// Padding is how many elements must follow the last vertex, so that a vector
// load of any chain stays within its slice.
const Padding = 8

// Finite reports whether neither coordinate is NaN or infinite.
func Finite(x, y float64) bool { return x*0+y*0 == 0 }
