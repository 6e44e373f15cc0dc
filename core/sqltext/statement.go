package sqltext

import (
	"strings"

	"kwdb-mcp-server/core/spelling"
)

// role is a statement's part in a script.
type role uint8

const (
	standsAlone role = iota
	setsSession      // pointless without a write after it, since the connection is not kept
	opensTransaction
	closesTransaction
)

// Statement is one statement of a text.
type Statement struct {
	// Text runs from the first token to the last, without the semicolon.
	Text string
	// Verb is the main word in lower case: for WITH … DELETE it is "delete".
	Verb string

	whole      Range
	role       role
	inspection *inspection
}

// Tokens gives the text's tokens, of which the statement is [from, to).
func (s *Statement) Tokens() (t *Tokens, from, to int) {
	return s.whole.Tokens, s.whole.From, s.whole.To
}

// ParseStatement reads a text that is one statement, of any kind.
func ParseStatement(text string, dialect Dialect) (*Statement, error) {
	t, problem := Tokenize(text, dialect)
	if problem != nil {
		return nil, problem
	}
	parts := t.split()
	if len(parts) != 1 {
		return nil, &Problem{Reason: "the SQL must be one statement"}
	}
	statement := t.inspect(parts[0])
	return &statement, nil
}

// Rewritten is the statement in other words. It fails unless the classifier takes them for one of the same kind.
func (s *Statement) Rewritten(text string) (*Statement, error) {
	rewritten, err := ParseStatement(text, s.whole.Tokens.dialect)
	if err == nil && rewritten.inspection.kind != s.inspection.kind {
		err = &Problem{Reason: "the statement could not be rewritten as one of its kind"}
	}
	return rewritten, err
}

// Bare is the statement without comments, and with one space wherever there was any.
func (s *Statement) Bare() string {
	var bare strings.Builder
	t, last := s.whole.Tokens, 0
	for i := s.whole.From; i < s.whole.To; i++ {
		start, end := t.Span(i)
		if i > s.whole.From && start > last {
			bare.WriteByte(' ')
		}
		bare.WriteString(t.sql[start:end])
		last = end
	}
	return bare.String()
}

// ReturnsRows reports whether the statement is a query or has RETURNING.
func (s *Statement) ReturnsRows() bool {
	return isQueryVerb(s.Verb) || s.whole.Has("returning")
}

// KeepsSession reports whether the connection is certainly as it was once the statement has run.
func (s *Statement) KeepsSession() bool {
	switch s.Verb {
	case "insert", "upsert", "update", "delete":
		return !s.inspection.sideEffect
	}
	return false
}

func (t *Tokens) inspect(at Range) Statement {
	n := &inspection{Tokens: t}
	s := Statement{Text: at.String(), Verb: t.Word(t.MainVerb(at.From)), whole: at, inspection: n}
	if t.beginsRead(at.From) {
		n.expectRead(at.From, "in brackets")
	} else {
		s.role = n.checkCommand(at)
	}
	switch s.Verb {
	case "grant", "revoke", "comment": // they name functions without calling them
	default:
		n.checkGroup(at.From, at.To)
	}
	return s
}

// MainVerb is the word that says what the statement at i does, past brackets and WITH lists.
func (t *Tokens) MainVerb(i int) int {
	for {
		next := i
		if t.Symbol(i) == '(' {
			next++
		} else if t.Word(i) == "with" {
			next = t.afterWith(i, nil)
		}
		if next == i {
			return i
		}
		i = next
	}
}

// checkCommand judges a statement that does not begin as a read.
func (n *inspection) checkCommand(at Range) role {
	verb := n.Word(at.From)
	switch verb {
	case "begin", "start":
		return opensTransaction
	case "commit", "end":
		if n.Word(at.From+1) == "prepared" {
			break
		}
		if n.Words(at.To-2, "and", "chain") {
			n.record(KindRefused, at.To-1, "AND CHAIN leaves a transaction open")
		}
		return closesTransaction
	case "rollback", "abort":
		n.record(KindRefused, at.From, "ROLLBACK does not undo time-series writes on KWDB, so it is never sent; to try a write, use dry_run")
	case "set", "reset":
		if !n.Words(at.From+1, "cluster", "setting") {
			return setsSession
		}
	case "prepare":
		if n.Word(at.From+1) == "transaction" && n.Kind(at.From+2) == String {
			n.record(KindRefused, at.From, "PREPARE TRANSACTION leaves a transaction open")
		} else if prepared := at.Find("as") + 1; prepared < at.To {
			n.expectRead(prepared, "under PREPARE")
		}
		return setsSession
	case "use", "discard", "deallocate", "savepoint", "release", "declare", "fetch", "move", "close", "listen", "unlisten", "lock":
		return setsSession
	case "copy":
		if stream := n.Find(at.From, at.To, "stdin", "stdout"); stream < at.To {
			n.record(KindRefused, stream, "COPY with STDIN or STDOUT needs a data stream; use INSERT, IMPORT or a SELECT")
		}
	case "create", "do":
		n.checkQuotedBodies(at)
	case "insert", "upsert", "update", "delete", "merge", "truncate", "import", "export", "call", "execute",
		"alter", "drop", "comment", "refresh", "grant", "revoke", "reassign", "security", "backup", "restore",
		"cancel", "pause", "resume", "vacuum", "analyze", "analyse", "cluster", "rebalance", "reindex",
		"checkpoint", "notify", "load", "experimental":
	default:
		reason := "syntax error: no statement begins with " + n.display(at.From)
		common := []string{"SELECT", "SHOW", "EXPLAIN", "DESCRIBE", "WITH", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP"}
		for _, near := range spelling.Nearest(verb, common, 1) {
			reason += " (did you mean " + near + "?)"
		}
		n.record(KindRefused, at.From, reason)
	}
	n.record(KindWrite, at.From, n.display(at.From)+" is not a read")
	return standsAlone
}

// checkQuotedBodies looks for a crash in the body of a procedure, trigger or schedule given as a string.
func (n *inspection) checkQuotedBodies(at Range) {
	for i := at.From; i < at.To; i = n.Next(i) {
		if n.Kind(i) != String {
			continue
		}
		start, end := n.Span(i)
		for _, name := range []string{"force_panic", "force_log_fatal"} {
			if strings.Contains(n.lower[start:end], name) {
				n.record(KindRefused, i, name+"() stops the node")
			}
		}
	}
}
