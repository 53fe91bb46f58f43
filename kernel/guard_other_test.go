//go:build !linux && !darwin

package kernel

import "testing"

// guarded has no page protection to offer here.
func guarded[T any](_ *testing.T, s []T) []T { return s }
