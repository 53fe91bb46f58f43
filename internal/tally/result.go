package tally

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/decimal256"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/kernel"
)

func (t *Tally) schema(l *layout) (*arrow.Schema, error) {
	names := emit.Namer{Prefix: t.layer.Layout.Prefix}
	var after []arrow.Field
	for _, k := range l.keys {
		names.Reserve(k.resultName())
		after = append(after, arrow.Field{Name: k.resultName(), Type: k.resultType, Nullable: true})
	}
	polygon := arrow.Field{Name: names.Result("polygon"), Type: arrow.PrimitiveTypes.Int32, Nullable: true}
	after = append(after, arrow.Field{Name: names.Result("count"), Type: arrow.PrimitiveTypes.Int64})
	for _, o := range t.outputs {
		of := l.measures[o.measure]
		field := arrow.Field{Type: o.countedAs(of.Type), Nullable: o.statistic != sum}
		field.Name = names.Result(strings.ToLower(string(statisticOptions[o.statistic])) + "_" + of.Name)
		if o.statistic == mean {
			field.Type = arrow.PrimitiveTypes.Float64
		}
		after = append(after, field)
	}
	kept := t.layer.Layout.KeptFields(&names)
	return arrow.NewSchema(slices.Concat([]arrow.Field{polygon}, kept, after), nil), names.Err
}

// Result returns the count so far, as polyslab.Counter describes it.
func (t *Tally) Result(m *column.Maker) (arrow.Record, error) {
	l := *cmp.Or(t.layout, t.emptyLayout())
	l.measures = slices.Clone(l.measures)
	for i, measure := range t.measures {
		var err error
		if l.measures[i], err = measure.holds(l.measures[i]); err != nil {
			return nil, err
		}
	}
	schema, err := t.schema(&l)
	if err != nil {
		return nil, err
	}
	ls := t.lines(l.keys)
	owners := ls.ownerColumn(m)
	columns := []arrow.Array{m.Array(owners)}
	add := func(data *array.Data, dataErr error) {
		if err = cmp.Or(err, dataErr); err == nil {
			columns = append(columns, m.Array(data))
		}
	}
	for _, kept := range t.layer.Layout.Kept {
		add(t.layer.Layout.KeptColumn(context.Background(), m, kept, owners))
	}
	for k := range l.keys {
		add(ls.keyColumn(m, k))
	}
	add(ls.countColumn(m))
	for _, o := range t.outputs {
		of := l.measures[o.measure]
		if countedAs := o.countedAs(of.Type); o.statistic == sum {
			add(ls.sumColumn(m, o.measure, of.Name, countedAs))
		} else {
			add(ls.statisticColumn(m, o, countedAs, t.measures[o.measure]))
		}
	}
	if err != nil {
		return nil, err
	}
	return array.NewRecord(schema, columns, int64(len(ls.all))), nil
}

func (ls *lines) ownerColumn(m *column.Maker) *array.Data {
	validity, valid := m.Bitmap(len(ls.all))
	buffer, owners := column.Allocate[int32](m, len(ls.all))
	copy(owners, ls.owners)
	kernel.Above(owners, index.None, valid)
	return m.Data(arrow.PrimitiveTypes.Int32, len(ls.all), nil, validity, buffer)
}

// inBlocks shares the lines among the cores.
func (ls *lines) inBlocks(m *column.Maker, do func(start int, some []line)) error {
	return m.Crew.Each(context.Background(), len(ls.all), crew.Func(func(start, end int) { do(start, ls.all[start:end]) }))
}

func (ls *lines) countColumn(m *column.Maker) (*array.Data, error) {
	buffer, counts := column.Allocate[int64](m, len(ls.all))
	err := ls.inBlocks(m, func(start int, some []line) {
		for i, l := range some {
			counts[start+i] = ls.tables[l.table].counts[l.group]
		}
	})
	return m.Data(arrow.PrimitiveTypes.Int64, len(ls.all), nil, nil, buffer), err
}

func (ls *lines) keyColumn(m *column.Maker, key int) (*array.Data, error) {
	t := ls.keys[key].resultType
	if _, fixed := coords.Storage(t).(arrow.FixedWidthDataType); fixed {
		return ls.fixedColumn(m, t, touchKey, func(l line, _ *scratch) []byte { return ls.value(l, key) })
	}
	size := 0
	for _, table := range ls.tables {
		for group := range int32(table.keys.Len()) {
			size += len(nthValue(table.keys.Key(group)[ownerBytes:], key))
		}
	}
	if size > math.MaxInt32 {
		return nil, column.ErrTooLong
	}
	validity, valid := m.Bitmap(len(ls.all))
	offsetsBuffer, offsets := column.Allocate[int32](m, len(ls.all)+1)
	textBuffer, text := column.Allocate[byte](m, size)
	offsets[0] = 0
	for i, l := range ls.each(ls.all, touchKey) {
		v := ls.value(l, key)
		bitutil.SetBitTo(valid, i, v != nil)
		offsets[i+1] = offsets[i] + int32(copy(text[offsets[i]:], v))
	}
	return m.Data(t, len(ls.all), nil, validity, offsetsBuffer, textBuffer), nil
}

// scratch is a worker's room for one value.
type scratch struct {
	exact total
	bytes [8]byte
}

// fixedColumn makes a column from the first bytes of each line's value. Nil is null.
func (ls *lines) fixedColumn(m *column.Maker, t arrow.DataType, touch func(*table, int32) uint64, valueOf func(line, *scratch) []byte) (*array.Data, error) {
	bits := coords.Storage(t).(arrow.FixedWidthDataType).BitWidth()
	validity, valid := m.Bitmap(len(ls.all))
	buffer, values := m.Bitmap(len(ls.all) * bits)
	clear(values)
	err := ls.inBlocks(m, func(start int, some []line) {
		var room scratch
		for i, l := range ls.each(some, touch) {
			v, row := valueOf(l, &room), start+i
			if bitutil.SetBitTo(valid, row, v != nil); bits == 1 {
				bitutil.SetBitTo(values, row, v != nil && v[0] == 1)
			} else {
				copy(values[row*bits/8:][:bits/8], v)
			}
		}
	})
	return m.Data(t, len(ls.all), nil, validity, buffer), err
}

// statisticColumn makes the means or extremes, which are null where a group has no value.
func (ls *lines) statisticColumn(m *column.Maker, o output, countedAs arrow.DataType, of *measure) (*array.Data, error) {
	t, unit, scale := countedAs, 0, 1.0
	if o.statistic == mean {
		t = arrow.PrimitiveTypes.Float64
	}
	if decimal, ok := countedAs.(arrow.DecimalType); ok {
		scale = math.Pow10(int(decimal.GetScale()))
	} else if countedAs.ID() == arrow.FLOAT64 {
		unit = floatUnit
	}
	return ls.fixedColumn(m, t, touchSums, func(l line, room *scratch) []byte {
		totals := &ls.tables[l.table].totals[o.measure]
		var bits uint64
		switch n := ls.tables[l.table].counts[l.group] - at(totals.absent, l.group); {
		case n == 0:
			return nil
		case o.statistic == mean:
			room.exact.set(&totals.sums, l.group)
			bits = math.Float64bits(room.exact.over(float64(n)*scale, unit))
		case o.statistic == least:
			bits = unrank(^totals.least[l.group], t)
		default:
			bits = unrank(totals.most[l.group], t)
		}
		if t.ID() == arrow.DATE32 && of.examples[aDate].Load() != nil { // compared in microseconds
			bits = uint64(int64(bits) / (24 * 3600e6))
		}
		return binary.LittleEndian.AppendUint64(room.bytes[:0], bits)
	})
}

func (ls *lines) sumColumn(m *column.Maker, measure int, name string, t arrow.DataType) (*array.Data, error) {
	width := t.(arrow.FixedWidthDataType).Bytes() / 8
	buffer, words := column.Allocate[uint64](m, len(ls.all)*width)
	var tooLarge atomic.Bool
	err := ls.inBlocks(m, func(start int, some []line) {
		var exact total
		for i, l := range ls.each(some, touchSums) {
			exact.set(&ls.tables[l.table].totals[measure].sums, l.group)
			if to := words[(start+i)*width:][:width]; t.ID() == arrow.FLOAT64 {
				to[0] = math.Float64bits(exact.over(1, floatUnit))
			} else if !exact.words(to) || !fitsPrecision(to) {
				tooLarge.Store(true)
			}
		}
	})
	if tooLarge.Load() {
		return nil, fmt.Errorf("column %q: a sum is too large for %v; convert the column to floating point", name, t)
	}
	return m.Data(t, len(ls.all), nil, nil, buffer), err
}

// fitsPrecision reports whether an int64, or a decimal of the widest precision, may have these words.
func fitsPrecision(w []uint64) bool {
	switch len(w) {
	case 2:
		return decimal128.New(int64(w[1]), w[0]).FitsInPrecision(38)
	case 4:
		return decimal256.New(w[3], w[2], w[1], w[0]).FitsInPrecision(76)
	}
	return true
}
