package sqltext

// Path reads a dotted name at i. It returns the parts, which are nil if there is none, and the index after it.
func (t *Tokens) Path(i int) (parts []string, next int) {
	for t.IsName(i) {
		parts = append(parts, t.Name(i))
		if t.Symbol(i+1) != '.' || !t.IsName(i+2) {
			return parts, i + 1
		}
		i += 2
	}
	return nil, i
}

// TableNames lists the dotted names that stand where a table can, in subqueries too. Some may be CTEs.
// Unlike Outline.Reading, it takes any part of a statement, and finds the tables that are written to as well.
func (r Range) TableNames() [][]string { return r.appendTableNames(nil) }

func (r Range) appendTableNames(names [][]string) [][]string {
	t := r.Tokens
	inFromList := false
	for i := r.From; i < r.To; i = t.Next(i) {
		if t.Next(i) > i+1 {
			names = t.Inside(i).appendTableNames(names)
		}
		introduces, takesColumns := inFromList && t.Symbol(i) == ',', false
		switch t.Keyword(i) {
		case "from", "join", "using":
			introduces, inFromList = true, true
		case "into", "update", "table":
			introduces, takesColumns = true, true
		case "where", "group", "order", "having", "window", "select", "set", "returning":
			inFromList = false
		}
		if !introduces {
			continue
		}
		if parts, next := t.Path(i + 1); parts != nil && (takesColumns || t.Symbol(next) != '(') {
			names = append(names, parts)
		}
	}
	return names
}
