package sqltext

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
		query.From = t.Find(query.From, query.To, "as") + 1
	}
	query.From = t.afterExplains(query.From)
	if query.From >= query.To || !isQueryVerb(t.Word(t.MainVerb(query.From))) {
		return s.Text
	}
	before := s.Text[:len(s.Text)-len(query.String())]
	switch tail := t.tailOf(query); {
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
