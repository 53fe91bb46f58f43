package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestColumnTakesTheTypeThatLosesNothing(t *testing.T) {
	for _, tc := range []struct {
		values []any
		want   string
	}{
		{[]any{true, nil, false}, "bool [true (null) false]"},
		{[]any{1, int64(1) << 60}, "int64 [1 1152921504606846976]"},
		{[]any{1, 2.5, nil}, "float64 [1 2.5 (null)]"},
		{[]any{int64(1)<<60 + 1, 2.5}, `utf8 ["1152921504606846977" "2.5"]`},
		{[]any{"007", 7, true, 1234567.5, ""}, `utf8 ["007" "7" "true" "1234567.5" ""]`},
		{[]any{nil, nil}, "utf8 [(null) (null)]"},
	} {
		// Each row comes from a table of its own, as when workers read a file.
		var whole, joined Builder
		for _, v := range tc.values {
			var one Builder
			for _, table := range []*Builder{&whole, &one} {
				table.AddRow()
				table.Set("a", v)
			}
			joined.Append(&one)
		}
		for _, table := range []*Builder{&whole, &joined} {
			record, err := table.Record()
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(record.Column(0).DataType(), " ", record.Column(0)); got != tc.want {
				t.Errorf("%v: got %s, want %s", tc.values, got, tc.want)
			}
		}
	}
}

func TestRowsMayDifferInTheirNames(t *testing.T) {
	var table Builder
	for _, names := range []string{"ab", "", "cba", "bb"} {
		table.AddRow()
		for i, name := range names {
			table.Set(string(name), i)
		}
	}
	record, err := table.Record()
	if err != nil {
		t.Fatal(err)
	}
	want := "[[0 (null) 2 (null)] [1 (null) 1 1] [(null) (null) 0 (null)]]"
	if got := fmt.Sprint(record.Columns()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesOfTheirOwnAreRefusedPastTheLimit(t *testing.T) {
	var table Builder
	for i := range 12000 {
		table.AddRow()
		table.Set(fmt.Sprint(i), i)
	}
	if _, err := table.Record(); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v, want the limit", err)
	}
}
