// Package option makes errors whose remedy is to set an option, so that each
// interface can spell it its own way: Options.PointsCRS in Go, --points-crs in
// the command.
//
// It may import only the standard library.
package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Name is the name of a field of an Options struct, such as "PointsCRS".
type Name string

func (n Name) String() string { return "Options." + string(n) }

// Errorf is fmt.Errorf for a message with Name arguments.
func Errorf(format string, args ...any) error {
	return &remedy{fmt.Errorf(format, args...), format, args}
}

type remedy struct {
	error
	format string
	args   []any
}

func (r *remedy) Unwrap() error { return r.error }

// Spell returns the message of err with each Name in it written by spell.
func Spell(err error, spell func(Name) string) string {
	var r *remedy
	if !errors.As(err, &r) {
		return err.Error()
	}
	args := slices.Clone(r.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Name:
			args[i] = spell(arg)
		case error:
			args[i] = errors.New(Spell(arg, spell))
		}
	}
	return strings.Replace(err.Error(), r.Error(), fmt.Errorf(r.format, args...).Error(), 1)
}
