package sqltext

// split finds the statements, leaving out empty ones. The body of a procedure or trigger is not cut.
func (t *Tokens) split() []Range {
	var statements []Range
	for from := 0; from < t.Len(); {
		to := t.statementEnd(from)
		if to > from {
			statements = append(statements, t.Range(from, to))
		}
		from = to + 1
	}
	return statements
}

func (t *Tokens) statementEnd(from int) int {
	hasBody, blocks := mayHaveBody(t.Range(from, t.Len())), 0
	for i := from; i < t.Len(); i = t.Next(i) {
		if t.Symbol(i) == ';' && blocks == 0 {
			return i
		}
		if !hasBody {
			continue
		}
		switch t.Keyword(i) {
		case "begin":
			if t.dialect == KWDB && !t.beginsTransaction(i) || t.Word(i+1) == "atomic" {
				blocks++
			}
		case "case":
			blocks++
		case "end", "endhandler":
			blocks = max(blocks-1, 0)
		}
	}
	return t.Len()
}

// beginsTransaction tells the BEGIN statement inside a procedure from the BEGIN of a block.
func (t *Tokens) beginsTransaction(i int) bool {
	return t.Symbol(i+1) == ';' || t.Word(i+1) == "transaction"
}

func mayHaveBody(statement Range) bool {
	t := statement.Tokens
	kind := t.Word(statement.After(1).Without("or", "replace").From)
	return statement.Begins("create") && (kind == "procedure" || kind == "trigger" || kind == "function" && t.dialect == PostgreSQL)
}
