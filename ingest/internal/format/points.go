package format

import (
	"context"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// SourceOpener opens a file of points, reading no more than its schema takes.
type SourceOpener func(Input, Options) (Source, error)

// Source is a table of points, read once, in blocks.
type Source interface {
	// Schema describes every column. Untyped text is a string column. A column
	// of geometries has GeoArrow's ARROW:extension:name and
	// ARROW:extension:metadata keys in its field's metadata, and its storage type.
	// A file whose rows name the columns has none if it is empty.
	Schema() *arrow.Schema
	// Rows estimates the number of rows, or is 0 if there is no telling.
	Rows() int64
	// Blocks yields the rows in order. It does only the work that cannot be
	// done in parallel, and leaves the rest to Block.Decode.
	Blocks(context.Context, Request) iter.Seq2[Block, error]
	// Close is called after every block has been released.
	Close() error
}

// Surveyor is a Source whose Schema comes from a sample of its rows.
type Surveyor interface {
	// Survey widens Schema to hold all the rows of a source: first of this one,
	// then of each later one, which it uses up. Columns keep their positions,
	// late ones are appended, and types may widen. It is called before Blocks.
	Survey(ctx context.Context, of Source) error
	// Adopt takes the Schema of the first source, if that has its format.
	Adopt(first Source)
}

// Noter is a Source that may have something to tell of its rows.
type Noter interface {
	// Notes is called when Blocks has yielded every block.
	Notes() []string
}

// Request says what Block.Decode must return.
type Request struct {
	// Columns are the top-level columns to decode, by position in the schema, ascending.
	Columns []int
	// Numbers are the values within Columns that are used as numbers: a column's
	// position, then the position in each nested struct. A text format decodes
	// them as float64; a typed format leaves them as they are.
	Numbers [][]int
	// Points are the values within Columns that hold the points, as paths too.
	// A source that makes an absent field null refuses a file that lacks these.
	Points [][]int
	// Whole is set when Columns go to the output, so that nothing of them may be
	// lost. Otherwise a source may leave out nested fields that are not in Numbers.
	Whole bool
	// BadRowsNull makes text that is no number null instead of an error.
	BadRowsNull bool
	// Notations asks for value.DecimalComma and GroupedDigits on the fields of text
	// that they apply to, for a caller that reads numbers from them.
	Notations bool
	// MaxRows, if positive, keeps blocks to about so many rows, as each row produces much.
	MaxRows int
}

// Everything requests all of a schema's columns, whole.
func Everything(schema *arrow.Schema, numbers ...[]int) Request {
	request := Request{Numbers: numbers, Whole: true}
	for column := range schema.NumFields() {
		request.Columns = append(request.Columns, column)
	}
	return request
}

// Block is a run of rows, in whatever form its source holds them.
type Block interface {
	// Decode returns the requested columns. It is called once, on a worker,
	// while other blocks are being decoded. The caller releases the batch.
	Decode() (arrow.RecordBatch, error)
	// Place names a row of the block as its file counts it, such as "line 1207".
	// It is called only after Decode has succeeded.
	Place(row int) string
	// Release is called once, after the block's output has been written.
	Release()
}

// SinkCreator starts a file with the given columns. The caller closes w.
type SinkCreator func(w io.Writer, schema *arrow.Schema) (Sink, error)

// Sink writes a table.
type Sink interface {
	// Encode prepares rows on a worker, while others are being encoded. The
	// returned function writes them, and is called in row order, at most once,
	// before the rows are released.
	Encode(Rows) (write func() error, err error)
	// Close finishes the file. It is not called after a failure.
	Close() error
}

// Write encodes and writes a batch on the caller's goroutine, and releases it.
func Write(sink Sink, batch arrow.RecordBatch) error {
	defer batch.Release()
	write, err := sink.Encode(Rows{Record: batch})
	if err != nil {
		return err
	}
	return write()
}

// Rows is the output for one block.
type Rows struct {
	// Record has the columns that the sink was created with.
	Record arrow.RecordBatch
	// Block and Keep are set only for a Copier's sink, which adds Record to the
	// block's own bytes. If Keep is set, only the rows where it is true and not
	// null are written.
	Block Block
	Keep  *array.Boolean
	// From, if set, gives for each row of Record, and of Keep, the row of Block
	// that it goes with. It never falls, and repeats a row for each of its
	// matches. Only a format that is listed as repeating rows is given it.
	From []int32
}

// Copier is a Source that can write its own format without decoding the columns
// that are only passed through, and so keeps them exactly.
type Copier interface {
	// Copy starts a file of the source's columns followed by added. It is called
	// before Blocks.
	Copy(w io.Writer, added *arrow.Schema, filtered bool) (CopySink, error)
}

// CopySink is a sink that copies, and can take the blocks of further files.
type CopySink interface {
	Sink
	// Follow is called before the Blocks of each later source, which has the
	// same format and columns as the first.
	Follow(Source) error
}
