//go:build unix

package bench

import (
	"runtime"
	"syscall"
)

// peakBytes returns the most memory that the process has had resident.
func peakBytes() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	if runtime.GOOS == "darwin" {
		return int64(usage.Maxrss)
	}
	return int64(usage.Maxrss) << 10
}
