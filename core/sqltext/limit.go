package sqltext

// Limited is a read with the default limit applied.
type Limited struct {
	// Read is what to send. An appended LIMIT is one higher than the default, to learn whether rows remain.
	Read Read
	// Shown is the query to report: with the default LIMIT if one was appended, else the input unchanged.
	Shown    string
	Appended bool
	// Rows is where reading stops. It is 0 if the statement has its own limit, or is no query.
	Rows int
	// Unsafe says that a LIMIT would not parse or could change the answer, as after FILL or diff().
	Unsafe bool
}

// Limit gives a query with no limit of its own the default of rows; 0 is no default.
func (r Read) Limit(rows int) Limited {
	limited := Limited{Read: r, Shown: r.input}
	s := r.statement
	if !isQueryVerb(s.Verb) {
		return limited
	}
	tail := r.tokens.tailOf(s.whole)
	limited.Unsafe = tail.fill || s.inspection.callsDiff
	if tail.limit || rows <= 0 {
		return limited
	}
	limited.Rows = rows
	// KWDB pushes a LIMIT over time_bucket into its scan, which then keeps the wrong buckets, or none.
	spoilsBuckets := r.Dialect() == KWDB && s.inspection.callsTimeBucket
	if !limited.Unsafe && !tail.innerOffset && !spoilsBuckets {
		limited.Read.limit = rows
		limited.Shown, limited.Appended = limited.Read.SQL(), true
		limited.Read.limit = rows + 1
	}
	return limited
}

func isQueryVerb(verb string) bool { return verb == "select" || verb == "values" || verb == "table" }

// queryTail is the clauses that decide whether LIMIT may follow a query.
type queryTail struct {
	limit       bool
	fill        bool
	innerOffset bool // KWDB takes LIMIT after (… OFFSET n) for a second limit
}

// tailOf looks at the outermost query, and into brackets that hold the whole of it.
func (t *Tokens) tailOf(at Range) queryTail {
	var tail queryTail
	for inner := false; ; inner = true {
		if t.Word(at.From) == "with" {
			at.From = t.afterWith(at.From, nil)
		}
		combines := false
		for i := at.From; i < at.To; i = t.Next(i) {
			switch t.Keyword(i) {
			case "limit", "fetch":
				tail.limit = true
			case "offset":
				tail.innerOffset = tail.innerOffset || inner
			case "fill":
				tail.fill = tail.fill || t.dialect == KWDB && t.Symbol(i+1) == '('
			case "union", "intersect", "except":
				combines = true
			}
		}
		if combines || t.Symbol(at.From) != '(' {
			return tail
		}
		at = t.Inside(at.From)
	}
}
