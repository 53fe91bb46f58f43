package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// Report is what one Job measured. Times are medians, and each spread is as Spread defines it.
type Report struct {
	Method   Method `json:"method"`
	Kernel   string `json:"kernel"`
	CPU      string `json:"cpu"`
	Workers  int    `json:"workers"`
	Polygons int    `json:"polygons"`
	Edges    int    `json:"edges"`
	Points   int    `json:"points"`
	Inside   int    `json:"inside"`

	// The caller, which did the reading, fills in these.
	ReadPolygonsMS     float64 `json:"read_polygons_ms"`
	ReadPolygonsSpread float64 `json:"read_polygons_spread"`
	ReadPointsMS       float64 `json:"read_points_ms"`
	ReadPointsSpread   float64 `json:"read_points_spread"`

	BuildMS     float64 `json:"build_ms"`
	BuildSpread float64 `json:"build_spread"`
	NsPerPoint  float64 `json:"ns_per_point"`
	QuerySpread float64 `json:"query_spread"`
	JobMS       float64 `json:"job_ms"` // building and querying
	Runs        int     `json:"runs"`
	IndexBytes  int     `json:"index_bytes"`
	PeakBytes   int64   `json:"peak_bytes"` // of the whole process

	// Wrong counts the answers that differ from the exact index's, for any method but Auto and Cells.
	Wrong    *int          `json:"wrong,omitempty"`
	Verified *Verification `json:"verified,omitempty"`
}

// String returns the report as a table.
func (r *Report) String() string {
	var table strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&table, "%-14s%s\n", name, fmt.Sprintf(format, args...))
	}
	row("method", "%s", r.Method)
	row("machine", "%s, %s kernel, workers: %d", r.CPU, r.Kernel, r.Workers)
	row("polygons", "%d, with %d edges", r.Polygons, r.Edges)
	row("points", "%d, with %d inside", r.Points, r.Inside)
	row("reading", "%.1f ms ± %.0f%% for the polygons, %.1f ms ± %.0f%% for the points",
		r.ReadPolygonsMS, 100*r.ReadPolygonsSpread, r.ReadPointsMS, 100*r.ReadPointsSpread)
	row("building", "%.2f ms ± %.0f%%", r.BuildMS, 100*r.BuildSpread)
	row("querying", "%.2f ns a point ± %.0f%%, or %.3g million a second, over %d runs", r.NsPerPoint, 100*r.QuerySpread, 1e3/r.NsPerPoint, r.Runs)
	row("whole job", "%.2f ms, from polygons in memory to the last answer", r.JobMS)
	row("index", "%.1f MB", float64(r.IndexBytes)/1e6)
	row("peak memory", "%.1f MB", float64(r.PeakBytes)/1e6)
	if r.Wrong != nil {
		row("wrong", "%d of %d, against the exact index", *r.Wrong, r.Points)
	}
	if v := r.Verified; v != nil {
		row("verified", "%d wrong of %d, against rational arithmetic on every edge", v.Wrong, v.Points)
	}
	return table.String()
}

// CPU names the processor, or just its architecture where the system does not say.
func CPU() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return runtime.GOARCH
}
