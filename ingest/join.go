package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/tablemeta"
)

// The functions here make one table of files whose columns differ harmlessly.

// comparison is what the later files of a table add to the first one's schema.
type comparison struct {
	alike    bool                // one format and one schema, so that their bytes can be copied
	widened  map[int]arrow.Field // the columns that need another type, or nulls
	metadata arrow.Metadata      // that is true of them all
}

// eachLater opens in turn every file after the first that can be opened again.
func (t *Table) eachLater(use func(*source) error) error {
	for _, m := range t.members[1:] {
		if m.size == 0 || m.path == Stdin {
			continue
		}
		s, err := openSource(m, t.options)
		if err == nil {
			err = cmp.Or(s.read(func() error { return use(s) }), s.release())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// compare looks once at the columns of every file, before any row is read.
func (t *Table) compare(ctx context.Context) error {
	if t.compared != nil {
		return nil
	}
	c := &comparison{alike: true, widened: map[int]arrow.Field{}, metadata: t.first.Schema().Metadata()}
	fields := t.first.Schema().Fields()
	typedBy := slices.Repeat([]*member{&t.first.member}, len(fields)) // nil once a value has been seen
	opened := 1
	err := t.eachLater(func(s *source) error {
		if opened++; s.isEmpty() {
			return nil
		}
		t.adopt(s)
		c.alike, c.metadata = c.alike && t.isAlike(s), tablemeta.Joined(c.metadata, s.Schema().Metadata())
		for i, at := range t.positions(s) {
			if at < 0 {
				continue
			}
			want, own := fields[i], s.Schema().Field(at)
			switch {
			case arrow.TypeEqual(own.Type, want.Type):
			case want.Type.ID() == arrow.DICTIONARY && family(own.Type) == arrow.STRING && family(want.Type) == arrow.STRING:
				want.Type = arrow.BinaryTypes.String
			case typedBy[i] != nil && t.lacksValues(ctx, *typedBy[i], want.Name):
				want.Type, want.Metadata, want.Nullable, typedBy[i] = own.Type, own.Metadata, true, &s.member
			default:
				typedBy[i] = nil
			}
			if want.Nullable = want.Nullable || own.Nullable; !want.Equal(fields[i]) {
				fields[i], c.widened[i] = want, want
			}
		}
		return nil
	})
	if opened < len(t.members) {
		c.metadata = tablemeta.Joined(c.metadata, arrow.Metadata{}) // nothing is known of a pipe's rows
	}
	t.compared = c
	t.describe()
	return err
}

// lacksValues reports whether a file's column is all null, so that its type is only a writer's guess.
func (t *Table) lacksValues(ctx context.Context, m member, name string) bool {
	if m.size == 0 || m.path == Stdin {
		return false
	}
	s, err := openSource(m, t.options)
	if err != nil {
		return false // the error comes again when the file is read
	}
	defer s.release()
	lacks := true
	err = s.read(func() error {
		for b, err := range s.Blocks(ctx, Request{Columns: []int{position(s.Schema().Fields(), name)}, Whole: true}) {
			if err != nil {
				return err
			}
			batch, err := b.Decode()
			if err == nil {
				lacks = isAllNull(batch.Column(0))
				batch.Release()
			}
			if b.Release(); err != nil || !lacks {
				return err
			}
		}
		return nil
	})
	return lacks && err == nil
}

// adopt gives a later file the first one's columns, if its format takes them from a sample.
func (t *Table) adopt(s *source) {
	if surveyor, ok := s.Source.(format.Surveyor); ok {
		surveyor.Adopt(t.first.Source)
	}
}

// positions returns where s has each of the first file's columns, or -1.
func (t *Table) positions(s *source) []int {
	own, first := s.Schema().Fields(), t.first.Schema().Fields()
	positions := make([]int, len(first))
	for i, f := range first {
		if positions[i] = i; i < len(own) && own[i].Name == f.Name {
			continue
		}
		// A column whose very name the first file has is no other's in another letter case.
		if positions[i] = position(own, f.Name); positions[i] >= 0 && position(first, own[positions[i]].Name) != i {
			positions[i] = -1
		}
	}
	return positions
}

// isAlike reports whether the bytes of s can follow those of the first file.
func (t *Table) isAlike(s *source) bool {
	if c := s.in.kind.codec; c != t.first.in.kind.codec || c.joins != nil && !c.joins(t.first.Source, s.Source) {
		return false
	}
	own, first := s.Schema().Fields(), t.first.Schema().Fields()
	if s.in.kind.cells { // whose sink puts the cells in order
		return len(own) == len(first) && !slices.Contains(t.positions(s), -1)
	}
	return slices.EqualFunc(own, first, func(a, b arrow.Field) bool {
		return a.Name == b.Name && arrow.TypeEqual(a.Type, b.Type) && a.Nullable == b.Nullable
	})
}

// differ says why s cannot give some columns of the table, or is empty if it may.
// Whether values can take another type is seen when they are decoded.
func (t *Table) differ(s *source, columns []int) string {
	schema, first, positions := s.Schema(), t.first.Schema(), t.positions(s)
	if t.written {
		columns = format.Everything(first).Columns
	}
	if t.written && schema.NumFields() != first.NumFields() || slices.ContainsFunc(columns, func(i int) bool { return positions[i] < 0 }) {
		return fmt.Sprintf("it has %s instead of %s", columnNames(schema), columnNames(first))
	}
	if s.in.kind.text != t.first.in.kind.text {
		return fmt.Sprintf("they have the types of %s instead of %s", s.in.kind.name, t.first.in.kind.name)
	}
	for _, i := range columns {
		switch own, want := schema.Field(positions[i]), t.schema.Field(i); {
		case t.written && own.Nullable && !want.Nullable:
			return fmt.Sprintf("%q may hold nulls", own.Name)
		case own.Type.ID() != arrow.NULL && !sameMeaning(own, want):
			return fmt.Sprintf("%q has another extension type or coordinate system", own.Name)
		}
	}
	if t.copy != nil && !t.isAlike(s) {
		return "it is a pipe, and so must have their very order and types"
	}
	return ""
}

func (t *Table) mismatch(difference string) error {
	return fmt.Errorf("its columns differ from those of %s: %s; make them alike, or run the files apart", display(t.first.path, Points), difference)
}

func columnNames(schema *arrow.Schema) string {
	var names []string
	for _, f := range schema.Fields() {
		names = append(names, fmt.Sprintf("%q", f.Name))
	}
	return strings.Join(names, ", ")
}

// sameMeaning reports whether two columns have one extension type, however each spells its coordinate system.
func sameMeaning(a, b arrow.Field) bool {
	x, errX := geometa.Describe(a)
	y, errY := geometa.Describe(b)
	if x.Encoding != "" && errX == nil && errY == nil {
		return x.Encoding == y.Encoding && crs.Equal(x.System(), y.System())
	}
	return !slices.ContainsFunc([]string{geometa.NameKey, geometa.MetadataKey}, func(key string) bool {
		x, _ := a.Metadata.GetValue(key)
		y, _ := b.Metadata.GetValue(key)
		return x != y
	})
}
