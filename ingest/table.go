package ingest

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Table is one or more files of points, read as one. Its columns are those of
// the first file, which the others may have in another order, letter case or layout.
type Table struct {
	listing
	options  Options
	first    *source
	schema   *arrow.Schema
	compared *comparison   // nil until the later files have been looked at
	surveyed bool          // every row has been
	assumed  []arrow.Field // the columns of an empty table
	notes    []string
	written  bool            // every column goes to the output, so that no file may have more
	copy     format.CopySink // set if they are copied there
}

// OpenPoints opens files and folders of points as one table. In a folder it
// skips names that begin with _ or a dot, and the file output, for which "-"
// is standard output. Folders named key=value become text columns after the files' own.
func OpenPoints(paths []string, o Options, output string) (_ *Table, err error) {
	t := &Table{listing: listing{role: Points, format: o.Format}, options: o}
	if t.old, _ = os.Stat(output); output == Stdin {
		t.old, _ = os.Stdout.Stat()
	}
	if err := t.list(paths); err != nil {
		return nil, err
	}
	if err := addKeys(t.members, t.folders); err != nil {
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
	// A column that is only null says nothing of its type.
	if slices.ContainsFunc(t.schema.Fields(), func(f arrow.Field) bool { return f.Type.ID() == arrow.NULL }) && !t.isSampled() {
		if err := t.compare(context.Background()); err != nil {
			t.Close()
			return nil, err
		}
	}
	return t, nil
}

func (t *Table) describe() {
	own := t.first.Schema()
	fields, metadata := append(own.Fields(), t.assumed...), own.Metadata()
	if t.compared != nil {
		for i, field := range t.compared.widened {
			fields[i] = field
		}
		metadata = t.compared.metadata
	}
	for _, key := range t.first.keys {
		if !slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == key }) {
			fields = append(fields, arrow.Field{Name: key, Type: arrow.BinaryTypes.String, Nullable: true})
		}
	}
	t.schema = arrow.NewSchema(fields, &metadata)
}

func (t *Table) isSampled() bool {
	_, ok := t.first.Source.(format.Surveyor)
	return ok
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

// Settle gives Schema the types that suit every file. With everyRow it also
// completes a schema that was taken from a sample of the rows, which takes a
// pass over them all. Columns may move, so it comes before any request is made.
func (t *Table) Settle(ctx context.Context, everyRow bool) error {
	if surveyor, ok := t.first.Source.(format.Surveyor); ok && everyRow && !t.surveyed {
		survey := func(s *source) error { return surveyor.Survey(ctx, s.Source) }
		if err := t.first.read(func() error { return survey(t.first) }); err != nil {
			return err
		}
		if err := t.eachLater(survey); err != nil {
			return err
		}
		t.surveyed, t.compared = true, nil
	}
	return t.compare(ctx)
}

// Notes returns what the readers tell of the rows, each after its file's name.
// It may be called once Blocks has ended.
func (t *Table) Notes() []string { return t.notes }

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
func (t *Table) Decoded(request Request) (decoded []arrow.Field) {
	fields := t.schema.Fields()
	for _, path := range request.Numbers {
		if t.first.in.kind.text && path[0] < t.first.Schema().NumFields() {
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
func (t *Table) Blocks(ctx context.Context, request Request) iter.Seq2[Block, error] {
	t.first.users.Add(1)
	return func(yield func(Block, error) bool) {
		more := true
		for i := 0; more && i < len(t.members); i++ {
			s, err := t.first, error(nil)
			if i > 0 {
				s, err = openSource(t.members[i], t.options)
			}
			if err == nil {
				err = s.read(func() error {
					return t.blocksOf(ctx, s, request, func(b Block) bool { more = yield(b, nil); return more })
				})
				s.release()
			}
			if err != nil && more {
				yield(nil, err)
				return
			}
		}
	}
}

func (t *Table) blocksOf(ctx context.Context, s *source, request Request, yield func(Block) bool) error {
	if s.isEmpty() {
		return nil
	}
	if s != t.first {
		t.adopt(s)
	}
	r, err := t.newReading(s, request)
	if err == nil && s != t.first && t.copy != nil {
		err = t.copy.Follow(s.Source)
	}
	if err != nil {
		return err
	}
	for b, err := range s.Blocks(ctx, r.request) {
		if err != nil {
			return err
		}
		if s.users.Add(1); !yield(&block{b, r}) {
			return nil
		}
	}
	if noter, ok := s.Source.(format.Noter); ok {
		s.in.notes = append(s.in.notes, noter.Notes()...)
	}
	for _, note := range s.in.notes {
		t.notes = append(t.notes, display(s.path, Points)+": "+note)
	}
	return nil
}
