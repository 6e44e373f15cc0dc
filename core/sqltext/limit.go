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
	tail := tailOf(s.whole)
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
func tailOf(at Range) (tail queryTail) {
	t := at.Tokens
	for inner := false; ; inner = true {
		if t.Word(at.From) == "with" {
			at.From = t.afterWith(at.From, nil)
		}
		for i := at.From; i < at.To; i = t.Next(i) {
			switch t.Keyword(i) {
			case "limit", "fetch":
				tail.limit = true
			case "offset":
				tail.innerOffset = tail.innerOffset || inner
			case "fill":
				tail.fill = tail.fill || t.dialect == KWDB && t.Symbol(i+1) == '('
			}
		}
		if t.Symbol(at.From) != '(' || at.Has("union", "intersect", "except") {
			return tail
		}
		at = t.Inside(at.From)
	}
}

// Uncapped is the text to send, in a form that KWDB's sql.auto_limit.quantity does not cut. That setting
// gives the outermost query a LIMIT if it has none, and says nothing.
func (r Read) Uncapped() string {
	sql := r.SQL()
	if r.limit > 0 || r.Dialect() != KWDB {
		return sql
	}
	leadingComments := sql[:len(sql)-len(r.statement.Text)]
	return leadingComments + r.statement.Uncapped()
}

// Uncapped is the statement's text, in a form that KWDB's sql.auto_limit.quantity does not cut.
func (s *Statement) Uncapped() string {
	t, query := s.whole.Tokens, s.whole
	if t.dialect != KWDB {
		return s.Text
	}
	if s.Verb == "prepare" {
		query.From = query.Find("as") + 1
	}
	query.From = t.afterExplains(query.From)
	if query.From >= query.To || !isQueryVerb(t.Word(t.MainVerb(query.From))) {
		return s.Text
	}
	before := s.Text[:len(s.Text)-len(query.String())]
	switch tail := tailOf(query); {
	case tail.limit, tail.innerOffset:
		// In brackets, the query's own limit is not seen, and KWDB refuses the second one.
		for query.InBrackets() {
			query, before = t.Inside(query.From), before+" "
		}
		return before + query.String()
	case tail.fill: // LIMIT cannot follow it directly
		return before + "(" + query.String() + ") LIMIT ALL"
	}
	return s.Text + " LIMIT ALL"
}
