package advice

import "kwdb-mcp-server/core/sqltext"

// Failure is an engine's error and the SQL that caused it.
type Failure struct {
	Code, Message, SQL string
	Dialect            sqltext.Dialect
}

// Hint says how to correct the statement, or is "" when the error says all there is to say.
func Hint(f Failure) string {
	if f.Code == "22012" {
		return "Divide by NULLIF(divisor, 0) to get NULL where the divisor is zero."
	}
	return ""
}
