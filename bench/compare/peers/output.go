package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// table is a header and then rows.
type table [][]string

func (t table) String() string {
	var text strings.Builder
	for i, row := range t {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|---|%s\n", strings.Repeat("--:|", len(row)-1))
		}
	}
	return text.String()
}

// figure gives three significant digits at most, and whole numbers from 10 up.
func figure(v float64) string {
	switch {
	case v >= 9.95:
		return fmt.Sprintf("%.0f", v)
	case v >= 2:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.2f", v)
}

func both(uniform, near float64) string { return figure(uniform) + " / " + figure(near) }

func count(n int) string {
	for _, unit := range []struct {
		size   float64
		suffix string
	}{{1e6, "M"}, {1e3, "k"}} {
		if v := float64(n) / unit.size; v >= 10 {
			return fmt.Sprintf("%.0f%s", v, unit.suffix)
		} else if v >= 1 {
			return fmt.Sprintf("%.2g%s", v, unit.suffix)
		}
	}
	return strconv.Itoa(n)
}

// splice replaces what stands in a page between <!-- name --> and <!-- end -->.
func splice(path, name, text string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, begun := strings.Cut(string(old), begin)
	_, after, ended := strings.Cut(rest, end)
	if !begun || !ended {
		return fmt.Errorf("%s has no place marked %s and %s", path, strings.TrimSpace(begin), end)
	}
	return os.WriteFile(path, []byte(before+begin+text+end+after), 0o666)
}

// chart draws each contender's mean speed as a multiple of the first's.
func chart(standings []standing) []byte {
	const left, panel, bar, top, step = 180, 330, 260, 66, 28
	width, height := left+2*panel, top+step*len(standings)+12
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="14" fill="#1f2933">
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
<text x="14" y="26" font-size="16" font-weight="bold">Speed on one core, as a multiple of GEOS's (geometric mean of %d polygon sets)</text>
`, width, height, len(standings[0].ns[0]))
	for d, title := range []string{"Uniform points", "Points near edges"} {
		x, most := left+d*panel, 0.0
		for _, s := range standings {
			mean, _ := s.lead(standings[0], d)
			most = math.Max(most, mean)
		}
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" fill="#616e7c">%s</text>`+"\n", x, top-10, title)
		for i, s := range standings {
			y, colour := top+i*step, "#9aa5b1"
			if strings.HasPrefix(s.name, "polyslab") {
				colour = "#0b7285"
			}
			if d == 0 {
				svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-10, y+15, s.name)
			}
			mean, _ := s.lead(standings[0], d)
			length := math.Max(bar*mean/most, 1)
			svg = fmt.Appendf(svg, `<rect x="%d" y="%d" width="%.1f" height="20" fill="%s"/><text x="%.1f" y="%d">%s×</text>`+"\n",
				x, y, length, colour, float64(x)+length+6, y+15, figure(mean))
		}
	}
	return append(svg, "</svg>\n"...)
}
