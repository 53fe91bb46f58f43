package column

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

func TestTakenViewsHoldNoTextOfOtherRows(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.BinaryTypes.StringView, Nullable: true}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader(`[{"v": "a secret that is not inline"}, {"v": "a kept text that is not inline"}, {}, {"v": "short"}]`))
	if err != nil {
		t.Fatal(err)
	}
	taken, err := TakeRecord(t.Context(), batch, []int32{3, 1, 1, 2})
	if err != nil {
		t.Fatal(err)
	}
	if got := taken.Column(0).String(); got != `["short" "a kept text that is not inline" "a kept text that is not inline" (null)]` {
		t.Errorf("took %s", got)
	}
	for _, buffer := range taken.Column(0).Data().Buffers() {
		if bytes.Contains(buffer.Bytes(), []byte("secret")) {
			t.Error("a dropped row's text is in a buffer")
		}
	}
}
