package value

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

func TestParseTimeAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		at := time.Unix(r.Int64N(2e10)-1e10, r.Int64N(1e9)).In(time.FixedZone("", 900*(r.IntN(100)-50)))
		for _, layout := range []string{time.RFC3339Nano, time.DateTime, time.DateOnly, "2006/01/02 15:04", "2006-01-02T15:04:05,000-0700", "2006-01-02 15:04:05.000000 -07", "2006-01-02 15:04:05 UTC"} {
			text := at.Format(layout)
			want, err := time.Parse(layout, text)
			if got := ParseTime([]byte(text)); err != nil || got != (Scalar{float64(want.Unix()), int64(want.Nanosecond())}) {
				t.Fatalf("%s gives %v, want %v (%v)", text, got, want, err)
			}
		}
	}
	for _, text := range []string{"2025", "2025-02-29", "2025-00-10", "2025-13-01", "01/02/2025", "2025-03-01T", "2025-03-01 25:00", "2025-03-01 08:10 PM", "2025-03-01 08:10 CET"} {
		if got := ParseTime([]byte(text)); !got.Unreadable() {
			t.Errorf("%s gives %v", text, got)
		}
	}
}

func TestTimestampsAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, unit := range []arrow.TimeUnit{arrow.Second, arrow.Millisecond, arrow.Microsecond, arrow.Nanosecond} {
		ticks := array.NewTimestampBuilder(memory.DefaultAllocator, &arrow.TimestampType{Unit: unit})
		for range 200 {
			ticks.Append(arrow.Timestamp(r.Int64N(1<<52) - 1<<51))
			ticks.Append(arrow.Timestamp((r.Int64N(5)-2)*int64(time.Second/unit.Multiplier()) + r.Int64N(3) - 1))
		}
		stamps := ticks.NewTimestampArray()
		column, read := Of(arrow.Field{Name: "at"}, stamps.Data()), make([]Scalar, stamps.Len())
		column.Read(Time, read, 0)
		for i, major := range column.Majors(Time, make([]float64, len(read)), 0) {
			at := stamps.Value(i).ToTime(unit)
			if want := (Scalar{float64(at.Unix()), int64(at.Nanosecond())}); read[i] != want || major != want.Major {
				t.Fatalf("%d %v gives %v and %v, want %v", stamps.Value(i), unit, read[i], major, want)
			}
		}
	}
}

func TestLongIntegersKeepTheirOrderInEveryType(t *testing.T) {
	ascending := strings.Fields(`-1234567890123456789012345678901234 -9223372036854775808 -9007199254740993 -9007199254740992 0
		9007199254740992 9007199254740993 9223372036854775807 18446744073709551615 89014103211118510720 89014103211118510721`)
	decimals := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 38})
	for _, text := range ascending {
		n := decimal128.FromI64(0)
		for _, digit := range strings.TrimPrefix(text, "-") {
			n = n.Mul(decimal128.FromI64(10)).Add(decimal128.FromI64(int64(digit - '0')))
		}
		if text[0] == '-' {
			n = n.Negate()
		}
		decimals.Append(n)
	}
	read := make([]Scalar, len(ascending))
	Of(arrow.Field{Name: "n"}, decimals.NewArray().Data()).Read(Number, read, 0)
	for i, text := range ascending {
		if got := ParseNumber([]byte(text)); got != read[i] || i > 0 && !read[i-1].Less(got) {
			t.Errorf("%s is %v as text and %v as a decimal", text, got, read[i])
		}
	}
	if fromUint(1<<64-1) != read[8] || fromInt(-1<<63) != read[1] {
		t.Error("the ends of the integers differ from their decimals")
	}
}

func TestCommasAreReadWhereTheyCannotBeMistaken(t *testing.T) {
	if a, b, c := ParseNumber([]byte("2,5")), ParseNumber([]byte("1,234.5")), ParseNumber([]byte("1,234")); a.Major != 2.5 || b.Major != 1234.5 || !c.Unreadable() {
		t.Errorf("got %v, %v and %v", a, b, c)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("2025-03-01T08:10:00.25+01:00"))
	f.Add([]byte("-89014103211118510720.0"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if at, n := ParseTime(text), ParseNumber(text); at.Valid() && (n.Valid() || at.Minor < 0 || at.Minor >= 1e9) {
			t.Errorf("%q is the time %v and the number %v", text, at, n)
		}
	})
}
