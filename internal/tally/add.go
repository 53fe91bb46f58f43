package tally

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/internal/intern"
	"github.com/polyslab/polyslab/internal/stage"
	"github.com/polyslab/polyslab/internal/value"
)

const (
	shardBits = 6
	shards    = 1 << shardBits
)

// batch is the Emitter that adds one batch to a tally.
type batch struct {
	*Tally
	*layout
	measured, keyed []*value.Column
}

// Emitter returns the stage that adds a batch's points.
func (t *Tally) Emitter(points arrow.Record) (stage.Emitter, error) {
	l, err := t.layoutFor(points.Schema())
	if err != nil {
		return nil, err
	}
	b := &batch{Tally: t, layout: l}
	for _, field := range l.measures {
		b.measured = append(b.measured, field.In(points))
	}
	for _, k := range l.keys {
		b.keyed = append(b.keyed, k.In(points))
	}
	return b, nil
}

// pairs says that row rows[i] of a block counts in groups[i].
type pairs struct{ rows, groups []int32 }

func (p *pairs) resize(n int) { p.rows, p.groups = resized(p.rows, n), resized(p.groups, n) }

func (p pairs) slice(start, end int) pairs { return pairs{p.rows[start:end], p.groups[start:end]} }

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// worker is the memory for one block.
type worker struct {
	pairs          // with owners plus one for groups
	valid, sharded pairs
	numbers        []numbers        // by measure
	periods        [][]value.Scalar // by key
	text           []byte           // the pairs' keys, end to end
	ends           []int
	hashes         []uint64
	fetched        []uint32
}

var workers = sync.Pool{New: func() any { return new(worker) }}

func (b *batch) Ask(block *stage.Block) {
	block.WantOwners()
	block.WantsMatches = b.layer.Layout.Shape != emit.OwnerOnly
}

func (b *batch) Emit(block *stage.Block) error {
	w := workers.Get().(*worker)
	defer workers.Put(w)
	w.numbers, w.periods = resized(w.numbers, len(b.measured)), resized(w.periods, len(b.keyed))
	for i, column := range b.measured {
		defer w.numbers[i].forget()
		if err := w.numbers[i].read(b.Tally, b.Tally.measures[i], column, block.Start, block.End); err != nil {
			return err
		}
	}
	for i, column := range b.keyed {
		if b.keys[i].period != "" {
			w.periods[i] = resized(w.periods[i], block.Len())
			if err := b.keys[i].readPeriods(b.Tally, column, w.periods[i], block.Start); err != nil {
				return err
			}
		}
	}
	w.pair(block)
	if b.shards == nil {
		t := b.borrow()
		defer b.giveBack(t)
		t.add(w, b.Tally.measures, w.pairs)
		return nil
	}
	for start := 0; start < len(w.rows); start += coords.BlockRows {
		b.addKeyed(w, w.slice(start, min(start+coords.BlockRows, len(w.rows))), block.Start)
	}
	return nil
}

// pair lists each row that is not null with its owner, and again for each further match.
func (w *worker) pair(b *stage.Block) {
	w.resize(b.Len())
	rows, groups, n := w.rows, w.groups, 0
	for row, owner := range b.Owner {
		rows[n], groups[n] = int32(row), owner+1
		n += bit(owner != index.Invalid)
	}
	w.pairs = w.slice(0, n)
	if !b.WantsMatches {
		return
	}
	first := int32(0)
	for row, end := range b.Matches.Ends {
		for ; first+1 < end; first++ {
			w.rows, w.groups = append(w.rows, int32(row)), append(w.groups, b.Matches.Polygons[first+1]+1)
		}
		first = end
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// addKeyed spells each pair's key and sorts the pairs by shard, so that each is locked once.
func (b *batch) addKeyed(w *worker, p pairs, start int) {
	w.text, w.ends, w.hashes = w.text[:0], resized(w.ends, len(p.rows)+1), resized(w.hashes, len(p.rows))
	var firsts [shards + 1]int
	for i, row := range p.rows {
		w.text = binary.LittleEndian.AppendUint32(w.text, uint32(p.groups[i]-1))
		for k, column := range b.keyed {
			if key := &b.keys[k]; key.period != "" {
				w.text = key.appendPeriod(w.text, w.periods[k][row])
			} else {
				w.text = key.appendValue(w.text, column, start+int(row))
			}
		}
		w.ends[i+1], w.hashes[i] = len(w.text), intern.Hash(w.text[w.ends[i]:])
		firsts[w.hashes[i]>>(64-shardBits)+1]++
	}
	for s := range shards {
		firsts[s+1] += firsts[s]
	}
	w.sharded.resize(len(p.rows))
	next := firsts
	for i, hash := range w.hashes {
		s := hash >> (64 - shardBits)
		w.sharded.rows[next[s]], w.sharded.groups[next[s]] = p.rows[i], int32(i)
		next[s]++
	}
	// Starting at a shard that depends on the block keeps workers from queueing behind each other.
	for turn := range shards {
		if s := (turn + start/coords.BlockRows*23) % shards; firsts[s] < firsts[s+1] {
			b.addToShard(w, &b.shards[s], w.sharded.slice(firsts[s], firsts[s+1]))
		}
	}
}

// addToShard adds pairs whose groups are the places of their keys in w.
func (b *batch) addToShard(w *worker, shard *table, p pairs) {
	shard.mu.Lock()
	defer shard.mu.Unlock()
	w.fetched = w.fetched[:0]
	for _, i := range p.groups {
		w.fetched = append(w.fetched, uint32(w.hashes[i]))
	}
	shard.keys.Fetch(w.fetched)
	for j, i := range p.groups {
		p.groups[j] = shard.keys.Add(w.hashes[i], w.text[w.ends[i]:w.ends[i+1]])
	}
	shard.counts = grown(shard.counts, shard.keys.Len())
	if len(shard.counts) > 1<<10 {
		shard.fetch(p.groups...)
	}
	shard.add(w, b.Tally.measures, p)
}

func (t *Tally) borrow() (borrowed *table) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) == 0 {
		return &table{counts: make([]int64, t.layer.Polygons+1), totals: make([]totals, len(t.measures))}
	}
	borrowed, t.idle = t.idle[len(t.idle)-1], t.idle[:len(t.idle)-1]
	return borrowed
}

func (t *Tally) giveBack(borrowed *table) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, borrowed)
}
