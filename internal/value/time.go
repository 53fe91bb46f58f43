package value

import (
	"bytes"
	"time"

	"github.com/polyslab/polyslab/internal/decimal"
)

// ParseTime reads a date such as 2025-03-01, which may go on as in "T08:10",
// " 08:10:00.25Z" or " 08:10:00+01". Without a zone it is in UTC. A blank and
// words such as NA are null.
//
// Package time would need a try for each of some thirty layouts.
func ParseTime(text []byte) Scalar {
	text = bytes.TrimSpace(text)
	if decimal.IsMissing(text) || string(text) == "NaT" {
		return null
	}
	s := scanner{rest: text}
	year := s.number(4, 9999)
	s.need("-/")
	month := s.number(2, 12)
	s.need("-/")
	day := s.number(2, 31)
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	var seconds, nanoseconds int
	if s.skip("Tt ") {
		seconds, nanoseconds = s.clock()
		seconds -= s.zone()
	}
	if s.failed || len(s.rest) > 0 || month == 0 || day == 0 || day > 28 && date.Day() != day {
		return unreadable
	}
	return Scalar{float64(date.Unix() + int64(seconds)), int64(nanoseconds)}
}

type scanner struct {
	rest   []byte
	failed bool
}

// skip passes one of some characters, if it comes next.
func (s *scanner) skip(oneOf string) bool {
	for i := range len(oneOf) {
		if len(s.rest) > 0 && s.rest[0] == oneOf[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

func (s *scanner) need(oneOf string) { s.failed = !s.skip(oneOf) || s.failed }

func (s *scanner) atDigit() bool { return len(s.rest) > 0 && s.rest[0]-'0' <= 9 }

func (s *scanner) number(digits, most int) (n int) {
	for ; digits > 0 && s.atDigit(); digits-- {
		n, s.rest = 10*n+int(s.rest[0]-'0'), s.rest[1:]
	}
	s.failed = s.failed || digits > 0 || n > most
	return n
}

func (s *scanner) clock() (seconds, nanoseconds int) {
	seconds = 3600 * s.number(2, 24)
	if s.skip(":") {
		if seconds += 60 * s.number(2, 59); s.skip(":") {
			if seconds += s.number(2, 60); s.skip(".,") {
				for worth := int(1e8); s.atDigit(); worth /= 10 {
					nanoseconds += worth * s.number(1, 9)
				}
			}
		}
	}
	s.failed = s.failed || seconds > 24*3600
	return seconds, nanoseconds
}

// zone returns the seconds east of UTC.
func (s *scanner) zone() int {
	s.skip(" ")
	s.rest = bytes.TrimPrefix(s.rest, []byte("UTC"))
	sign := 1
	if s.skip("-") {
		sign = -1
	} else if !s.skip("+") {
		s.skip("Zz")
		return 0
	}
	seconds := 3600 * s.number(2, 23)
	if s.skip(":") || s.atDigit() {
		seconds += 60 * s.number(2, 59)
	}
	return sign * seconds
}
