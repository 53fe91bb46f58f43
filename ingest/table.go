package ingest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Table is one or more files of points, read as one. It is a format.Source
// whose errors name the file, and it opens each file only when it reaches it.
type Table struct {
	options Options
	members []member
	passed  []string
	output  string
	first   *source
	keys    []int // the keys that are columns; one that the files hold themselves is not
	schema  *arrow.Schema
	follow  format.Follower
	assumed []arrow.Field // the columns of an empty table
	notes   []string
}

// OpenPoints opens files and folders of points as one table. In a folder it
// skips names that begin with _ or a dot, and the file output, for which "-"
// is standard output. Folders named key=value become text columns after the files' own.
func OpenPoints(paths []string, o Options, output string) (*Table, error) {
	t := &Table{options: o}
	err := t.list(paths, output)
	if err != nil {
		return nil, err
	}
	t.first, err = openSource(t.members[0], o)
	for err == nil && t.first.isEmpty() && len(t.members) > 1 {
		t.first.release() // only read from, so nothing can be lost
		t.members = t.members[1:]
		t.first, err = openSource(t.members[0], o)
	}
	if err != nil {
		return nil, err
	}
	t.describe()
	return t, nil
}

func (t *Table) describe() {
	own := t.first.Schema()
	fields, metadata := append(own.Fields(), t.assumed...), own.Metadata()
	t.keys = nil
	for i, key := range t.first.keys {
		if !slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == key }) {
			t.keys = append(t.keys, i)
			fields = append(fields, arrow.Field{Name: key, Type: arrow.BinaryTypes.String, Nullable: true})
		}
	}
	t.schema = arrow.NewSchema(fields, &metadata)
}

// Assume gives the named columns to a table that has none, for want of rows to
// name them. It leaves any other table as it is.
func (t *Table) Assume(names ...string) {
	for _, name := range names {
		if t.first.isEmpty() && name != "" && !t.schema.HasField(name) {
			t.assumed = append(t.assumed, arrow.Field{Name: name, Type: arrow.Null, Nullable: true})
			t.describe()
		}
	}
}

// Notes returns what the readers tell of the rows, each after its file's name.
// It may be called once Blocks has ended.
func (t *Table) Notes() []string { return t.notes }

// Survey completes Schema for a format that takes it from a sample. It must come
// before a request for every column.
func (t *Table) Survey(ctx context.Context) error {
	surveyor, ok := t.first.Source.(format.Surveyor)
	if !ok {
		return nil
	}
	defer t.describe()
	survey := func(s *source) error {
		return guard(s.path, Points, func() error { return surveyor.Survey(ctx, s.Source) })
	}
	if err := survey(t.first); err != nil {
		return err
	}
	for _, m := range t.members[1:] {
		if m.size == 0 || m.path == Stdin {
			continue // a pipe can be opened only once
		}
		s, err := openSource(m, t.options)
		if err == nil {
			err = cmp.Or(survey(s), s.release())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Name names the table in a message.
func (t *Table) Name() string {
	if more := len(t.members) - 1; more > 0 {
		return fmt.Sprintf("%s (and %d more)", display(t.first.path, Points), more)
	}
	return display(t.first.path, Points)
}

// Paths lists the table's files.
func (t *Table) Paths() (paths []string) {
	for _, m := range t.members {
		paths = append(paths, m.path)
	}
	return paths
}

// PassedOver lists what a folder held that is no file of points.
func (t *Table) PassedOver() []string { return t.passed }

// SkippedOutput returns the path of the output if it would otherwise have been
// one of the table's files, and "" if not.
func (t *Table) SkippedOutput() string { return t.output }

// Format returns the format of the first file.
func (t *Table) Format() *Format { return t.first.in.kind.Format }

// Schema describes every column.
func (t *Table) Schema() *arrow.Schema { return t.schema }

// Rows estimates the number of rows from the first file, or is 0 if there is no telling.
func (t *Table) Rows() int64 {
	if t.first.size == 0 {
		return t.first.Rows()
	}
	var total int64
	for _, m := range t.members {
		total += m.size
	}
	return int64(float64(total) / float64(t.first.size) * float64(t.first.Rows()))
}

// Close closes the first file, which a sink that copies may need to the end.
// Each later one closes when its last block is released.
func (t *Table) Close() error { return t.first.release() }

// Decoded returns the fields of the batches that a request gives.
func (t *Table) Decoded(request format.Request) (decoded []arrow.Field) {
	fields := t.schema.Fields()
	for _, path := range request.Numbers {
		if t.Format().Text && path[0] < t.first.Schema().NumFields() {
			fields = asNumber(fields, path)
		}
	}
	for _, column := range request.Columns {
		decoded = append(decoded, fields[column])
	}
	return decoded
}

func asNumber(fields []arrow.Field, path []int) []arrow.Field {
	f := &fields[path[0]]
	if len(path) == 1 {
		f.Type = arrow.PrimitiveTypes.Float64
	} else {
		f.Type = arrow.StructOf(asNumber(f.Type.(*arrow.StructType).Fields(), path[1:])...)
	}
	return fields
}

// Blocks yields the rows of every file in order. The result must be ranged over
// once; until that ends, the file being read stays open even if the table is closed.
func (t *Table) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	own := t.first.Schema().NumFields()
	cut, _ := slices.BinarySearch(request.Columns, own)
	var keys []int
	for _, column := range request.Columns[cut:] {
		keys = append(keys, column-own)
	}
	request.Columns = request.Columns[:cut]
	isKey := func(path []int) bool { return path[0] >= own }
	request.Numbers, request.Points = slices.DeleteFunc(slices.Clone(request.Numbers), isKey), slices.DeleteFunc(slices.Clone(request.Points), isKey)

	t.first.users.Add(1)
	return func(yield func(format.Block, error) bool) {
		more := true
		for i := 0; more && i < len(t.members); i++ {
			err := guard(t.members[i].path, Points, func() error {
				s, err := t.reach(i)
				if err != nil {
					return err
				}
				defer s.release()
				if s.isEmpty() {
					return nil
				}
				for b, err := range s.Blocks(ctx, request) {
					if err != nil {
						return err
					}
					s.users.Add(1)
					if more = yield(&block{b, t, s, keys}, nil); !more {
						return nil
					}
				}
				if noter, ok := s.Source.(format.Noter); ok {
					for _, note := range noter.Notes() {
						t.notes = append(t.notes, display(s.path, Points)+": "+note)
					}
				}
				return nil
			})
			if err != nil && more {
				yield(nil, err)
				return
			}
		}
	}
}

// reach returns the table's file i, for the caller to release.
func (t *Table) reach(i int) (*source, error) {
	if i == 0 {
		return t.first, nil
	}
	s, err := openSource(t.members[i], t.options)
	if err != nil {
		return nil, err
	}
	if err := t.admit(s); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

// admit readies a later file to follow the first.
func (t *Table) admit(s *source) error {
	if s.isEmpty() {
		return nil
	}
	if surveyor, ok := s.Source.(format.Surveyor); ok {
		surveyor.Adopt(t.first.Source)
	}
	if difference := t.differ(s); difference != "" {
		return fmt.Errorf("its columns differ from those of %s: %s; make them alike, or run the files apart", display(t.first.path, Points), difference)
	}
	if t.follow != nil {
		return t.follow.Follow(s.Source)
	}
	return nil
}

// differ says why the rows of s cannot follow those of the first file, or is empty if they can.
func (t *Table) differ(s *source) string {
	schema, first := s.Schema(), t.first.Schema()
	if names, want := columnNames(schema), columnNames(first); !slices.Equal(names, want) {
		return fmt.Sprintf("it has %s instead of %s", strings.Join(names, ", "), strings.Join(want, ", "))
	}
	if s.in.kind.Text != t.Format().Text {
		return fmt.Sprintf("they have the types of %s instead of %s", s.in.kind.Name, t.Format().Name)
	}
	for i, f := range schema.Fields() {
		want := first.Field(i)
		switch {
		case !arrow.TypeEqual(f.Type, want.Type):
			return fmt.Sprintf("%q is %v instead of %v", f.Name, f.Type, want.Type)
		case f.Nullable && !want.Nullable:
			return fmt.Sprintf("%q may hold nulls", f.Name)
		case extension(f) != extension(want):
			return fmt.Sprintf("%q has another extension type or coordinate system", f.Name)
		}
	}
	return ""
}

func columnNames(schema *arrow.Schema) (names []string) {
	for _, f := range schema.Fields() {
		names = append(names, fmt.Sprintf("%q", f.Name))
	}
	return names
}

func extension(f arrow.Field) (nameAndMetadata [2]string) {
	nameAndMetadata[0], _ = f.Metadata.GetValue("ARROW:extension:name")
	nameAndMetadata[1], _ = f.Metadata.GetValue("ARROW:extension:metadata")
	return nameAndMetadata
}
