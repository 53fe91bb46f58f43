//go:build !unix

package bench

import "runtime"

// peakBytes returns the memory that Go has taken from the system, which never shrinks.
func peakBytes() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Sys)
}
