package tabular

import (
	"fmt"
)

// Problem is a value, or a row, that cannot be loaded.
type Problem struct {
	Line    int
	Heading string
	Value   string
	Cause   string
	// Argument is the one that would settle it, if the value can be read in several ways.
	Argument string
	// NullValue is the item of null_values that would let it pass, if it may stand for a missing value.
	NullValue string
}

// doubt is the error for a value that an argument would settle.
type doubt struct {
	error
	argument string
}

func (d doubt) Unwrap() error { return d.error }

func (p Problem) String() string {
	if p.Heading == "" {
		return fmt.Sprintf("line %d: %s", p.Line, p.Cause)
	}
	return fmt.Sprintf("line %d, column %.60q: %.60q %s", p.Line, p.Heading, p.Value, p.Cause)
}
