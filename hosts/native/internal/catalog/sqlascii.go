package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const invalidByteSequence = "22021"

// decodedRow is one row as text. NULL is "".
type decodedRow struct {
	Values []string
	// guessed has the positions of the values that were not UTF-8. It is nil if all were.
	guessed []int
}

// isGuessed reports whether any of these values was not UTF-8, so that no statement can spell it.
func (r decodedRow) isGuessed(columns ...int) bool {
	return slices.ContainsFunc(columns, func(column int) bool { return slices.Contains(r.guessed, column) })
}

// hasGuess reports whether any value of the row was not UTF-8.
func (r decodedRow) hasGuess() bool { return r.guessed != nil }

// queryDecoded is Tenant.Query, except that text which is not UTF-8 does not fail it.
//
// A PostgreSQL database whose encoding is SQL_ASCII stores whatever bytes it is given, and fails a whole statement over
// one value that is not UTF-8. Such text is guessed at, so this is for names and comments, never for a table's data.
func queryDecoded(ctx context.Context, tenant *database.Tenant, sql string, params ...string) ([]decodedRow, error) {
	found, err := tenant.Query(ctx, sql, params...)
	if refusal, ok := database.Refusal(err); ok && refusal.Code == invalidByteSequence && isPostgres(ctx, tenant) {
		return queryBytes(ctx, tenant, sql, params)
	}
	rows := make([]decodedRow, len(found.Values))
	for i, values := range found.Values {
		rows[i].Values = values
	}
	return rows, err
}

func isPostgres(ctx context.Context, tenant *database.Tenant) bool {
	engine, err := tenant.Engine(ctx)
	return err == nil && engine.Dialect == sqltext.PostgreSQL
}

// queryBytes asks for each row as a JSON array of its values in base64, which the database does not check.
func queryBytes(ctx context.Context, tenant *database.Tenant, sql string, params []string) ([]decodedRow, error) {
	found, err := tenant.Query(ctx, `SELECT (SELECT json_agg(encode(convert_to(value, 'SQL_ASCII'), 'base64') ORDER BY ordinality)
  FROM json_each_text(to_json(original)) WITH ORDINALITY) FROM (`+sql+`) original`, params...)
	if err != nil {
		return nil, err
	}
	rows := make([]decodedRow, len(found.Values))
	for i, encoded := range found.Values {
		var stored [][]byte
		if err := json.Unmarshal([]byte(encoded[0]), &stored); err != nil {
			return nil, fmt.Errorf("read the catalog as bytes: %w", err)
		}
		rows[i] = decodeRow(stored)
	}
	return rows, nil
}

func decodeRow(stored [][]byte) decodedRow {
	row := decodedRow{Values: make([]string, len(stored))}
	for i, value := range stored {
		if utf8.Valid(value) {
			row.Values[i] = string(value)
		} else {
			row.Values[i], row.guessed = guess(value), append(row.guessed, i)
		}
	}
	return row
}

// guess reads text as GBK if it looks like it, and else writes the bytes that are not UTF-8 as \xe9.
func guess(text []byte) string {
	decoded, err := simplifiedchinese.GBK.NewDecoder().String(string(text))
	if err == nil && !strings.ContainsRune(decoded, utf8.RuneError) && hasCommonGBKPairs(text) {
		return decoded
	}
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\x%02x`, text[0])
		} else {
			escaped.WriteRune(r)
		}
		text = text[size:]
	}
	return escaped.String()
}

// hasCommonGBKPairs tells Chinese from Latin-1, where an accented letter and the plain one after it are
// valid GBK too. Both bytes of a common Chinese character are outside ASCII.
func hasCommonGBKPairs(text []byte) bool {
	common, rare := 0, 0
	for i := 0; i+1 < len(text); i++ {
		if text[i] < utf8.RuneSelf {
			continue
		}
		if i++; text[i] < utf8.RuneSelf {
			rare++
		} else {
			common++
		}
	}
	return common >= rare
}
