package text

import (
	"bytes"
	"strconv"

	"github.com/polyslab/polyslab/internal/option"
)

// NotNumber is the error for a coordinate that decimal.Read refuses.
func NotNumber(value []byte) error {
	remedy := "correct it"
	if bytes.ContainsRune(value, ',') {
		remedy = "write decimals with a point and no thousands separator, as in 1234.5"
	}
	return option.Errorf("%s is not a number; %s, or set %v", Quote(value), remedy, option.Name("BadRowsNull"))
}

// Quote returns the start of a value, for a message.
func Quote(value []byte) string {
	const most = 60
	if len(value) > most {
		return strconv.Quote(string(value[:most])) + "..."
	}
	return strconv.Quote(string(value))
}
