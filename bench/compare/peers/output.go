package main

import (
	"fmt"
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
