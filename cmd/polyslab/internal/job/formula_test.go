package job

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestGuardCoversEveryKindOfText(t *testing.T) {
	text := arrow.BinaryTypes.String
	for _, of := range []arrow.DataType{text, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}} {
		var guard formulaGuard
		got := guard.column(parse(t, of, `"=A1", "-", "+1-1", "@x", "=A1", null, "", "a=b", "-1.5", "+1e999"`), nil)
		want := parse(t, of, `"'=A1", "'-", "'+1-1", "'@x", "'=A1", null, "", "a=b", "-1.5", "+1e999"`)
		if count := guard.inValues.Load(); !sameValues(got, want) || count != 5 {
			t.Errorf("%v: %d guarded in %v", of, count, got)
		}
	}
}
