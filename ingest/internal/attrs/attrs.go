// Package attrs holds the former names of package table.
package attrs

import "github.com/polyslab/polyslab/ingest/internal/table"

// The types.
type (
	Table = table.Builder
	Value = table.Value
)

// Text is table.Text.
var Text = table.Text
