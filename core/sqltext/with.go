package sqltext

// afterWith walks the WITH list at i, gives each query to visit unless that is nil, and returns where the
// main statement begins. It returns i for the other uses of the word, such as WITH ORDINALITY.
func (t *Tokens) afterWith(with int, visit func(name int, body Range)) int {
	i := with + 1
	if t.Word(i) == "recursive" && t.cteBody(i) < 0 {
		i++
	}
	opener := t.cteBody(i)
	if opener < 0 {
		return with
	}
	for name := i; ; name = i + 1 {
		if visit != nil {
			visit(name, t.Inside(opener))
		}
		i = t.afterSearchAndCycle(t.Next(opener))
		if t.Symbol(i) != ',' {
			return i
		}
		if opener = t.cteBody(i + 1); opener < 0 {
			return i
		}
	}
}

// cteBody is the last bracket of "name [(columns)] AS [[NOT] MATERIALIZED] (" at i, or -1.
func (t *Tokens) cteBody(i int) int {
	if !t.IsName(i) {
		return -1
	}
	if i++; t.Symbol(i) == '(' {
		i = t.Next(i)
	}
	if t.Word(i) != "as" {
		return -1
	}
	if i++; t.Word(i) == "not" {
		i++
	}
	if t.Word(i) == "materialized" {
		i++
	}
	if t.Symbol(i) != '(' {
		return -1
	}
	return i
}

// afterSearchAndCycle passes PostgreSQL's "SEARCH DEPTH FIRST BY a, b SET c" and "CYCLE … USING d".
func (t *Tokens) afterSearchAndCycle(i int) int {
	if t.Word(i) == "search" {
		const throughFirstColumn = 5 // SEARCH DEPTH FIRST BY a
		for i += throughFirstColumn; t.Symbol(i) == ','; {
			i += 2
		}
		i += 2 // SET c
	}
	if t.Word(i) == "cycle" {
		for t.Kind(i) != EndOfText && t.Keyword(i) != "using" && t.Keyword(i) != "with" {
			i++
		}
		if t.Keyword(i) == "using" {
			i += 2
		}
	}
	return i
}
