package polyslab

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
)

// Result returns the count so far, with the columns "polygon", the kept
// attributes, those of CountOptions.By, "count", and "sum_" and each name in
// CountOptions.Sum.
//
// There is a row for each polygon, and a last one, with a null polygon, for the
// unmatched points. With By, each becomes a row for every value among its points,
// ascending, or one row with null if it has none. A sum of floats is the true sum,
// rounded once. Other sums are exact, and one that does not fit is an error.
func (k *Counter) Result() (result arrow.Record, err error) {
	defer catch(&err)
	k.adding.Lock()
	defer k.adding.Unlock()
	if err := cmp.Or(k.err, k.classifier.Check()); err != nil {
		return nil, err
	}
	total := k.borrow()
	for _, other := range k.idle {
		total.merge(other)
	}
	k.idle = []*tally{total}

	layout := cmp.Or(k.layout, k.emptyLayout())
	schema, err := k.resultSchema(layout)
	if err != nil {
		return nil, err
	}
	lines := k.lines(total, layout)
	p := k.classifier.newPass(len(lines), nil)
	defer p.close()
	columns, err := p.labels(lines, layout)
	if err != nil {
		return nil, err
	}
	buffer, counts := allocate[int64](p, len(lines))
	for i, line := range lines {
		counts[i] = line.count
	}
	columns = append(columns, p.array(p.column(arrow.PrimitiveTypes.Int64, len(lines), nil, nil, buffer)))
	for i, t := range layout.sumTypes {
		builder := hold(p, array.NewBuilder(p.opts.Allocator, t))
		for _, line := range lines {
			if err := total.sums[i].appendTo(builder, line.group); err != nil {
				return nil, fmt.Errorf("column %q: %w", k.opts.Sum[i], err)
			}
		}
		columns = append(columns, hold(p, builder.NewArray()))
	}
	return array.NewRecord(schema, columns, int64(len(lines))), nil
}

func (k *Counter) resultSchema(layout *layout) (*arrow.Schema, error) {
	names := namer{prefix: k.classifier.opts.Prefix}
	var after []arrow.Field
	for i, name := range k.opts.By {
		names.take(name)
		after = append(after, arrow.Field{Name: name, Type: layout.byTypes[i], Nullable: true})
	}
	polygon := arrow.Field{Name: names.result("polygon"), Type: arrow.PrimitiveTypes.Int32, Nullable: true}
	after = append(after, arrow.Field{Name: names.result("count"), Type: arrow.PrimitiveTypes.Int64})
	for i, name := range k.opts.Sum {
		after = append(after, arrow.Field{Name: names.result("sum_" + name), Type: layout.sumTypes[i]})
	}
	kept := k.classifier.keptFields(&names)
	return arrow.NewSchema(slices.Concat([]arrow.Field{polygon}, kept, after), nil), names.err
}

// line is a row of the result.
type line struct {
	owner, group int32
	count        int64
	values       [][]byte // of the By columns
}

func (k *Counter) lines(total *tally, layout *layout) []line {
	layer := &k.classifier.layer
	lines := make([]line, 0, max(len(total.counts), layer.Polygons.Len()+1))
	listed := make([]bool, layer.Polygons.Len()+1)
	for group, key := range total.keys {
		key := []byte(key)
		owner := int32(binary.LittleEndian.Uint32(key))
		lines = append(lines, line{owner, int32(group), total.counts[group], splitKey(key[ownerBytes:], len(k.opts.By))})
		listed[owner+1] = true
	}
	nulls := make([][]byte, len(k.opts.By))
	for i := range listed {
		group := (i + 1) % len(listed) // the unmatched last, which spares the sort its work
		switch owner := int32(group - 1); {
		case listed[group] || owner != None && !layer.Selected(int(owner)):
		case total.byKey == nil:
			lines = append(lines, line{owner, int32(group), total.counts[group], nil})
		default:
			lines = append(lines, line{owner, int32(len(total.keys)), 0, nulls})
		}
	}
	slices.SortFunc(lines, func(a, b line) int {
		order := cmp.Compare(uint32(a.owner), uint32(b.owner))
		for i := 0; order == 0 && i < len(a.values); i++ {
			order = compareValues(layout.byTypes[i], a.values[i], b.values[i])
		}
		return order
	})
	return lines
}

// labels returns the columns before "count".
func (p *pass) labels(lines []line, layout *layout) ([]arrow.Array, error) {
	validity, valid := allocateBits(p, len(lines))
	buffer, numbers := allocate[int32](p, len(lines))
	for i, line := range lines {
		numbers[i] = line.owner
		bitutil.SetBitTo(valid, i, line.owner != None)
	}
	owners := p.column(arrow.PrimitiveTypes.Int32, len(lines), nil, validity, buffer)
	columns := []arrow.Array{p.array(owners)}
	for _, column := range p.kept {
		values, err := p.attribute(context.Background(), column, owners)
		if err != nil {
			return nil, err
		}
		columns = append(columns, p.array(values))
	}
	values := make([][]byte, len(lines))
	for by, t := range layout.byTypes {
		for i, line := range lines {
			values[i] = line.values[by]
		}
		column, err := p.valuesColumn(t, values)
		if err != nil {
			return nil, err
		}
		columns = append(columns, p.array(column))
	}
	return columns, nil
}
