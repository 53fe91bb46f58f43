// Package kernel decides which side of a set of edges each point lies on.
//
// It works on float64 slices and knows nothing of files, Arrow or goroutines.
// It may import the standard library and golang.org/x/sys/cpu, and no other
// package of this module.
//
// Each hot routine has an AVX-512 version, an AVX2 version and a pure Go twin,
// which all give the same results. The fastest that the CPU supports is chosen
// at start-up, unless POLYSLAB_KERNEL is set to go, avx2 or avx512.
package kernel

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

//go:generate go run -C gen . -out ../vector_amd64.s -stubs ../vector_amd64.go -pkg kernel

// An implementation needs everything that those before it need.
type implementation int

const (
	pureGo implementation = iota
	avx2
	avx512
)

var (
	names      = [...]string{pureGo: "go", avx2: "avx2", avx512: "avx512"}
	active     = fastest()
	errSetting error
)

func init() {
	if name := os.Getenv("POLYSLAB_KERNEL"); name != "" {
		if err := Use(name); err != nil {
			errSetting = fmt.Errorf("POLYSLAB_KERNEL: %w", err)
		}
	}
}

// Available names the implementations that this build can run on this CPU, slowest first.
func Available() []string { return slices.Clone(names[:fastest()+1]) }

// Active names the implementation in use. The error says why POLYSLAB_KERNEL
// could not be obeyed.
func Active() (string, error) { return names[active], errSetting }

// Use switches implementation, for tests and benchmarks. No query may be running.
func Use(name string) error {
	i := slices.Index(Available(), strings.ToLower(name))
	if i < 0 {
		return fmt.Errorf("no kernel %q in this build on this CPU; choose from %s", name, strings.Join(Available(), ", "))
	}
	active = implementation(i)
	return nil
}

// Finite reports whether neither coordinate is NaN or infinite.
func Finite(x, y float64) bool { return x*0*y == 0 }

// bit converts without a branch.
func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
