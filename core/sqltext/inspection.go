package sqltext

import "strings"

// inspection is the one walk through a statement. It looks for whatever makes it more than a read,
// and notes what the outline needs.
type inspection struct {
	*Tokens
	kind        Kind
	reason      string
	reasonToken int  // the token that reason is about
	sideEffect  bool // the connection may be left changed
	historical  bool // AS OF SYSTEM TIME
	callsDiff   bool
	// callsTimeBucket is set by time_bucket_gapfill too.
	callsTimeBucket bool

	ctes       []CTE
	writes     []int  // where each statement that is not a read begins
	opaqueCall string // a function that may change or destroy data
}

// record keeps the first finding of the gravest kind.
func (n *inspection) record(kind Kind, at int, reason string) {
	if kind > n.kind {
		n.kind, n.reasonToken, n.reason = kind, at, reason
	}
}

func (n *inspection) recordWrite(at int, where string) {
	n.writes = append(n.writes, at)
	if n.kind < KindWrite {
		n.record(KindWrite, at, n.display(at)+" "+where+" is not a read")
	}
}

// display is token i for a message: bounded, and in capitals if it is a word.
func (t *Tokens) display(i int) string {
	if t.Kind(i) == EndOfText {
		return "the end of the text"
	}
	const maxShownBytes = 40
	text := t.Text(i, i+1)
	if len(text) > maxShownBytes {
		text = strings.ToValidUTF8(text[:maxShownBytes], "") + "…"
	}
	if t.Kind(i) == Word {
		return strings.ToUpper(text)
	}
	return text
}

// beginsRead reports whether a read can begin at i. What it holds is for checkGroup.
func (t *Tokens) beginsRead(i int) bool {
	switch t.Word(i) {
	case "select", "table", "with", "show", "describe", "explain":
		return true
	case "values":
		return t.Symbol(i+1) == '('
	}
	return t.Symbol(i) == '('
}

// expectRead checks a place where the grammar takes any statement.
func (n *inspection) expectRead(i int, where string) {
	for {
		for n.Symbol(i) == '(' {
			i++
		}
		if !n.beginsRead(i) {
			n.recordWrite(i, where)
		}
		if n.Word(i) != "explain" {
			return
		}
		// Even a plain EXPLAIN performs some writes on KWDB.
		options, explained := n.explainParts(i)
		for option := options + 1; option < explained; option = n.Next(option) {
			if strings.EqualFold(n.Name(option), "debug") {
				n.record(KindWrite, option, "EXPLAIN (DEBUG) stores a diagnostics bundle")
			}
		}
		i, where = explained, "under EXPLAIN"
	}
}

// explainParts is where the options in brackets, if any, and the statement of the EXPLAIN at i begin.
func (t *Tokens) explainParts(i int) (options, statement int) {
	i++
	if word := t.Word(i); word == "analyze" || word == "analyse" {
		i++
	}
	if t.Word(i) == "verbose" {
		i++
	}
	if t.Symbol(i) == '(' && !t.beginsRead(i+1) {
		return i, t.Next(i)
	}
	return i, i
}

// checkGroup checks tokens [from, to), which lie directly inside one pair of brackets or none.
func (n *inspection) checkGroup(from, to int) {
	for i := from; i < to; i = n.Next(i) {
		switch n.Kind(i) {
		case Word:
			n.checkKeyword(i, from)
			if n.Symbol(i+1) == '(' || n.Symbol(i-1) == '.' { // no other word can be a call
				n.checkCall(i)
			}
		case QuotedName:
			n.checkCall(i)
		case Symbol:
			switch n.Symbol(i) {
			case '[':
				n.checkTableSource(i)
				fallthrough
			case '(':
				n.checkGroup(i+1, n.Next(i)-1)
			case ';':
				if n.dialect == KWDB && n.kind == KindRead { // KWDB ends a statement even here
					n.record(KindRefused, i, "a ; stands inside brackets")
				}
			}
		}
	}
}

func (n *inspection) checkKeyword(i, groupStart int) {
	word := n.Keyword(i)
	if word == "" && n.Word(i) == "with" { // after the AS of CREATE TABLE or PREPARE, it is no name
		word = "with"
	}
	switch word {
	case "with":
		if body := n.afterWith(i, n.checkCTE); body > i {
			n.expectRead(body, "after WITH")
		}
	case "into":
		switch n.Keyword(i - 1) {
		case "insert", "upsert", "merge":
			n.recordWrite(i-1, "inside a query")
		default:
			n.sideEffect = true
			n.record(KindWrite, i, "INTO stores the result")
		}
	case "for":
		if n.locksRows(i, groupStart) {
			n.record(KindWrite, i, "FOR UPDATE and FOR SHARE lock rows")
		}
	case "as":
		n.historical = n.historical || n.Words(i+1, "of", "system", "time")
	}
}

func (n *inspection) checkCTE(name int, body Range) {
	n.ctes = append(n.ctes, CTE{n.Name(name), body})
	n.expectRead(body.From, "inside WITH")
}

func (t *Tokens) locksRows(i, groupStart int) bool {
	next := t.Word(i + 1)
	if next != "update" && next != "share" && !t.Words(i+1, "no", "key") && !t.Words(i+1, "key", "share") {
		return false
	}
	// These take FOR and then an expression or a user, and "update" is a legal name.
	function := t.Keyword(groupStart - 2)
	takesLength := (function == "substring" || function == "overlay") && !t.beginsRead(groupStart)
	return !takesLength && !t.Words(groupStart, "show", "grants")
}

func (n *inspection) checkCall(i int) {
	if n.hidesFunctionName(i) {
		n.record(KindRefused, i, `a function's name is written with U&"…" escapes; write it plainly`)
	}
	name := n.calledFunction(i)
	if name == "" {
		return
	}
	n.callsDiff = n.callsDiff || name == "diff" && n.Symbol(i+1) == '('
	n.callsTimeBucket = n.callsTimeBucket || strings.HasPrefix(name, "time_bucket")
	switch hazardOf(name) {
	case changesState:
		n.sideEffect = true
		if !keepsData(name) {
			n.opaqueCall = name
		}
		n.record(KindWrite, i, name+"() has side effects")
	case runsSQL:
		n.sideEffect, n.opaqueCall = true, name
		n.record(KindWrite, i, name+"() runs SQL that cannot be checked")
	case touchesFiles:
		n.record(KindRefused, i, name+"() reaches the database server's files")
	case crashesNode:
		n.record(KindRefused, i, name+"() stops the node")
	}
}

// checkTableSource checks KWDB's [ statement ], which must be told from ARRAY[update] and a[delete].
// INSERT and UPSERT are found by their INTO, and WITH wherever it stands.
func (n *inspection) checkTableSource(opener int) {
	head, closer := opener+1, n.Next(opener)-1
	switch n.Word(head) {
	case "delete":
		if n.Word(head+1) == "from" {
			n.recordWrite(head, "inside [ ]")
		}
	case "update":
		if n.Symbol(head+1) != ',' && n.Find(head+2, closer, "set") < closer {
			n.recordWrite(head, "inside [ ]")
		}
	case "explain":
		if n.Keyword(opener-1) != "array" && (n.Kind(head+1) == Word || n.Symbol(head+1) == '(') {
			n.expectRead(head, "inside [ ]")
		}
	}
}
