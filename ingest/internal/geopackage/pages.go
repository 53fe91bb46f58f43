package geopackage

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"io"

	"github.com/polyslab/polyslab/ingest/internal/features"
)

// This file and record.go follow "Database File Format" on sqlite.org.

var errPages = errors.New("its table is damaged: a page, a size or an offset is out of range")

const (
	interiorPage, leafPage     = 5, 13
	interiorHeader, leafHeader = 12, 8
	maxTreeDepth               = 20 // SQLite's own limit
)

// pages is a database as pages, numbered from 1.
type pages struct {
	io.ReaderAt
	size, usable int // bytes in a page, and those that are not reserved
	count        int64
}

// pager reads pages on one goroutine. It reads ahead, since a table's pages tend to be in order.
type pager struct {
	*pages
	window *features.Buffer
	first  int64 // the page at the start of the window
}

// page returns a page's usable bytes, which last until the next call.
func (p *pager) page(number int64) ([]byte, error) {
	const readAhead = 1 << 15
	if number < 2 || number > p.count { // the first holds the schema
		return nil, errPages
	}
	if number < p.first || (number-p.first)*int64(p.size) >= int64(len(p.window.Data)) {
		n := min(int64(max(readAhead/p.size, 1)), p.count+1-number)
		p.first, p.window.Data = number, p.window.Data[:0]
		if got, err := p.ReadAt(p.window.Extend(int(n)*p.size), (number-1)*int64(p.size)); got < len(p.window.Data) {
			return nil, damaged(err)
		}
	}
	return p.window.Data[int(number-p.first)*p.size:][:p.usable], nil
}

// throughSQLite reads whole pages as they are after the changes in a journal.
type throughSQLite struct {
	snapshot *sql.Tx
	pageSize int
}

func (s throughSQLite) ReadAt(b []byte, offset int64) (n int, err error) {
	for ; n < len(b) && err == nil; n += s.pageSize {
		var page []byte
		err = s.snapshot.QueryRow("SELECT data FROM sqlite_dbpage('main') WHERE pgno = ?", 1+(offset+int64(n))/int64(s.pageSize)).Scan(&page)
		if copy(b[n:], page) == 0 {
			break
		}
	}
	return n, err
}

// node is a page of a table's tree.
type node struct {
	data    []byte
	offsets []byte // of its cells, two bytes each
}

func (n node) cells() int        { return len(n.offsets) / 2 }
func (n node) cell(i int) []byte { return n.data[binary.BigEndian.Uint16(n.offsets[2*i:]):] }

func newNode(page []byte) node {
	start := leafHeader
	if page[0] == interiorPage {
		start = interiorHeader
	}
	return node{page, page[start:min(start+2*int(binary.BigEndian.Uint16(page[3:])), len(page))]}
}

// sound reports whether the page is one of a table, and its cells are within it.
func (n node) sound() bool {
	page := n.data
	field := func(at int) int { return int(binary.BigEndian.Uint16(page[at:])) }
	if page[0] != leafPage && page[0] != interiorPage || n.cells() != field(3) {
		return false
	}
	lowest := len(page)
	if free := field(1); free > 0 {
		lowest = free
	}
	for i := range n.cells() {
		at := int(binary.BigEndian.Uint16(n.offsets[2*i:]))
		if lowest = min(lowest, at); at < leafHeader+len(n.offsets) || at+4 > len(page) {
			return false
		}
	}
	// Bytes that are no cell's, and neither free nor counted as fragments, mean that cells have been lost.
	content, fragments := field(5), int(page[7])
	return content == 0 || lowest-content <= fragments
}

// leaves calls visit with each leaf under a page, in order, until it gives an error.
func (p *pager) leaves(number int64, depth int, visit func(node) error) error {
	page, err := p.page(number)
	if err != nil {
		return err
	}
	n := newNode(page)
	// Only a root may be empty. So a page that is reached twice repeats a row's id, which visit refuses.
	if !n.sound() || depth > maxTreeDepth || depth > 0 && n.cells() == 0 {
		return errPages
	}
	if page[0] == leafPage {
		return visit(n)
	}
	children := make([]uint32, 0, n.cells()+1)
	for i := range n.cells() {
		children = append(children, binary.BigEndian.Uint32(n.cell(i)))
	}
	for _, child := range append(children, binary.BigEndian.Uint32(page[leafHeader:])) {
		if err := p.leaves(int64(child), depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// parseCell returns the size of a leaf's record, its id, and where it starts.
func parseCell(cell []byte) (size, id int64, start int) {
	size, start = varint(cell, 0)
	id, start = varint(cell, start)
	return size, id, start
}

// mostLocal returns the size of the largest record that lies whole in its leaf.
func (p *pages) mostLocal() int64 { return int64(p.usable - 35) }

// join returns a record that goes on from its leaf in a chain of further pages. It is put in a buffer.
func (p *pager) join(local []byte, size int64, to *features.Buffer) (record []byte, err error) {
	usable := int64(p.usable)
	least := (usable-12)*32/255 - 23
	n := least + (size-least)%(usable-4)
	if n > p.mostLocal() {
		n = least
	}
	if n+4 > int64(len(local)) {
		return nil, errPages
	}
	record = to.Extend(int(size))
	rest := record[copy(record, local[:n]):]
	for link := local[n:]; len(rest) > 0; rest = rest[copy(rest, link[4:]):] {
		if link, err = p.page(int64(binary.BigEndian.Uint32(link))); err != nil {
			return nil, err
		}
	}
	return record, nil
}
