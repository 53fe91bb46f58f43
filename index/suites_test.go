//go:build integration

package index_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOtherProjectsSuites(t *testing.T) {
	checkCases(t, filepath.Join(os.Getenv("POLYSLAB_DATA"), "cases", "suites.jsonl"))
}
