//go:build !linux

package index

// table returns an empty slice with room for n items that will be read at random.
func table[T any](n int) []T { return make([]T, 0, n) }

// filled is told that a table has got so many more items.
func filled[T any]([]T, int) {}
