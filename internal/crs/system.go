package crs

import (
	"errors"
	"strings"
)

// System is a coordinate reference system.
type System struct {
	text       string
	geographic bool
}

// Parse reads a system's code, WKT or PROJJSON. It returns nil for text that says the system is unknown.
func Parse(text string) (*System, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	projected := strings.Contains(strings.ToUpper(text), "PROJC") || strings.Contains(text, "ProjectedCRS")
	return &System{text, !projected && (strings.Contains(text, "CRS84") || strings.Contains(text, "4326") || strings.Contains(text, "WGS"))}, nil
}

// Geographic reports whether the coordinates are longitude and latitude.
func (s *System) Geographic() bool { return s.geographic }

func (s *System) String() string { return s.text }

func (s *System) quarter() float64 {
	if s.geographic {
		return 90
	}
	return 0
}

func (s *System) turn() float64 { return 4 * s.quarter() }

// A step transforms points in place, and makes NaN of those that it cannot.
type step func(x, y []float64)

func route(from, to *System) ([]step, error) {
	if from.text == to.text || from.geographic && to.geographic {
		return nil, nil
	}
	return nil, errors.New("the projection is not supported")
}
