package geopackage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/features"
)

// cutter cuts a table's leaves into runs. A run's Data is a copy of its leaves,
// and it may start and end within one.
type cutter struct {
	*table
	yield func(*features.Run, error) bool

	run    features.Run
	skip   int   // cells of the run's first leaf that are in earlier runs
	last   int64 // the id of the last row
	unread int64 // bytes of the file: records that shared their pages could multiply them without bound
}

var errStopped = errors.New("no more runs are wanted")

func (t *table) runs(yield func(*features.Run, error) bool) {
	tree := pager{pages: t.pages, window: features.NewBuffer()}
	defer tree.window.Release()
	c := cutter{table: t, yield: yield, unread: t.pages.count * int64(t.pages.size)}
	switch err := tree.leaves(t.root, 0, c.add); {
	case err == nil && c.run.Len > 0:
		c.flush()
	case err != nil && err != errStopped:
		c.run.Data.Release()
		yield(nil, fmt.Errorf("feature %d: %w", c.run.First+c.run.Len, err))
	}
}

func (c *cutter) add(leaf node) error {
	for i, most := 0, c.RunRows(); i < leaf.cells(); {
		if c.run.Len == 0 {
			c.run.Data, c.skip = features.NewBuffer(), i
		}
		c.run.Data.Data = append(c.run.Data.Data, leaf.data...)
		for ; i < leaf.cells() && c.run.Len < most && c.run.Size < features.RunBytes; i++ {
			size, id, _ := parseCell(leaf.cell(i))
			if size <= 0 || size > c.unread-c.run.Size {
				return errPages
			}
			if id <= c.last && c.run.First+c.run.Len > 0 {
				return errors.New("its table is damaged: the rows are out of order")
			}
			c.last, c.run.Size, c.run.Len = id, c.run.Size+size, c.run.Len+1
		}
		if (i < leaf.cells() || len(c.run.Data.Data) >= features.RunBytes) && !c.flush() {
			return errStopped
		}
	}
	return nil
}

func (c *cutter) flush() bool {
	run, skip := c.run, c.skip
	run.Decode = func(rows *features.Rows) error { return c.decode(&run, skip, rows) }
	c.run, c.unread = features.Run{First: run.First + run.Len}, c.unread-run.Size
	return c.yield(&run, nil)
}

func (t *table) decode(run *features.Run, skip int, rows *features.Rows) error {
	chains := pager{pages: t.pages, window: features.NewBuffer()}
	defer chains.window.Release()
	left := run.Len
	for page := range slices.Chunk(run.Data.Data, t.pages.usable) {
		leaf := newNode(page)
		for i := skip; i < leaf.cells() && left > 0; i, left = i+1, left-1 {
			if err := t.decodeCell(leaf.cell(i), &chains, run.Data, rows); err != nil {
				return rows.Failed(err)
			}
			rows.Next()
		}
		skip = 0
	}
	return nil
}

func (t *table) decodeCell(cell []byte, chains *pager, spare *features.Buffer, rows *features.Rows) (err error) {
	size, id, start := parseCell(cell)
	record := cell[start:]
	if size > t.pages.mostLocal() {
		record, err = chains.join(record, size, spare)
	}
	if err != nil || size > int64(len(record)) {
		return cmp.Or(err, errPages)
	}
	return t.decodeRecord(id, record[:size], rows.Values)
}
