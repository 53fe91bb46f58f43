package geojson

import (
	"bytes"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// list writes what surrounds the features of a file. Workers put the separator
// before every feature, since none knows which will be the first.
type list struct {
	w                     io.Writer
	form                  Form
	separator, terminator string
	members               [][]byte // of a collection, that have yet to be written: before the features, if those have not begun
	started               bool
}

func collection(w io.Writer, members ...[]byte) *list {
	return &list{w: w, form: Collection, separator: ",\n", members: members}
}

func sequence(w io.Writer, separated bool) *list {
	l := &list{w: w, form: Sequence, terminator: "\n"}
	if separated {
		l.separator = string(rune(recordSeparator))
	}
	return l
}

// joined puts a comma after each member.
func joined(members [][]byte) string {
	return string(bytes.Join(append(members, nil), []byte{','}))
}

// opening returns a collection's text up to its first feature, or nothing if that has been written.
func (l *list) opening() []byte {
	if l.started {
		return nil
	}
	members := l.members
	l.members, l.started = nil, true
	return []byte(`{"type":"FeatureCollection",` + joined(members) + `"features":[`)
}

// writer returns the function that writes some features and releases them.
func (l *list) writer(features *table.Buffer) func() error {
	return func() error {
		defer features.Release()
		b := features.Data
		if len(b) > 0 && l.form == Collection && !l.started {
			b = append(l.opening(), b[len(","):]...)
		}
		_, err := l.w.Write(b)
		return err
	}
}

// Close ends a collection.
func (l *list) Close() error { return l.closeWith() }

// closeWith puts some last members after the features.
func (l *list) closeWith(last ...[]byte) error {
	if l.form == Sequence {
		return nil
	}
	b := append(l.opening(), "\n]"...)
	for _, member := range append(l.members, last...) {
		b = append(append(b, ','), member...)
	}
	_, err := l.w.Write(append(b, "}\n"...))
	return err
}
