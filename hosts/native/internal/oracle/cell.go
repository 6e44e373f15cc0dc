package oracle

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// cell is a value as an engine or the server printed it.
type cell struct {
	text   string
	isNull bool
}

func wireCell(value []byte) cell { return cell{text: string(value), isNull: value == nil} }

func (c cell) String() string {
	if c.isNull {
		return null
	}
	return c.text
}

// reader reads the cells of one column, whoever printed them.
type reader struct {
	// oid is the column's type in PostgreSQL.
	oid uint32
	// isFloat4 says that either engine has it as a FLOAT4, and so prints only that many digits.
	isFloat4 bool
	// tolerance is relative.
	tolerance float64
}

// value is a cell in a form that can be compared.
type value struct {
	// exact is all of a value that is not a number.
	exact string
	// number has the digits of a number, and size its nearest float.
	number string
	size   float64
}

var (
	zonedLayouts = []string{"2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00"}
	// KWDB's wire format gives these types an offset of zero.
	wallClockLayouts = []string{time.DateOnly, time.DateTime, time.DateOnly + " 15:04:05+00:00"}
)

func (r reader) read(c cell) value {
	if c.isNull {
		return value{exact: null}
	}
	switch r.oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		if size, err := strconv.ParseFloat(c.text, 64); err == nil {
			return value{number: c.text, size: size}
		}
	case pgtype.BoolOID:
		if isTrue, err := strconv.ParseBool(c.text); err == nil {
			return value{exact: strconv.FormatBool(isTrue)}
		}
	case pgtype.TimestamptzOID:
		return readTime(c.text, zonedLayouts)
	case pgtype.TimestampOID, pgtype.DateOID:
		return readTime(c.text, wallClockLayouts)
	}
	return value{exact: "'" + c.text}
}

func readTime(text string, layouts []string) value {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
			return value{exact: t.UTC().Format(time.RFC3339Nano)}
		}
	}
	return value{exact: "'" + text}
}

func (r reader) isSame(got, want value) bool {
	switch {
	case got.exact != want.exact:
		return false
	case got.number == want.number:
		return true
	case r.isFloat4:
		return float32(got.size) == float32(want.size)
	case r.oid != pgtype.Float8OID && !strings.Contains(want.number, "."): // counts, and integers and their sums
		return got.size == want.size && isSameDecimal(got.number, want.number)
	}
	// Sums that should cancel to zero leave a trace, which is far below the smallest value in a world.
	const smallestScale = 0.01
	return math.Abs(got.size-want.size) <= r.tolerance*max(math.Abs(want.size), smallestScale)
}

func isSameDecimal(a, b string) bool {
	x, isNumberX := new(big.Rat).SetString(a)
	y, isNumberY := new(big.Rat).SetString(b)
	return isNumberX && isNumberY && x.Cmp(y) == 0
}
