package sqltext

import (
	"fmt"

	"kwdb-mcp-server/core/internal/lists"
)

// Kind says which tool runs a text. Later kinds are graver.
type Kind uint8

// The kinds.
const (
	KindRead    Kind = iota // read-query runs it
	KindWrite               // write-query runs it
	KindRefused             // neither does
)

func (k Kind) String() string { return [...]string{"read", "write", "refused"}[k] }

// Verdict is what Classify found.
type Verdict struct {
	Kind   Kind
	Reason string
	// Start and End are the bytes of the text that Reason is about; they are equal if there are none.
	Start, End int

	read   Read
	script Script
}

// Read is the text as a read, if it is one.
func (v *Verdict) Read() (Read, bool) { return v.read, v.read.statement != nil }

// Script is the text as statements to run, if it is a write.
func (v *Verdict) Script() (Script, bool) { return v.script, v.Kind == KindWrite }

// Script is one or more statements, at least one of them a write, that leave no transaction open.
type Script struct {
	Dialect    Dialect
	Statements []Statement
}

// Classify decides whether sql is a read, a write or neither on the given engine, in linear time.
func Classify(sql string, dialect Dialect) Verdict {
	t, problem := Tokenize(sql, dialect)
	if problem != nil {
		return problem.verdict()
	}
	verdict := t.judge(sql)
	if hidden := t.textHiddenByComment(); hidden != nil && verdict.Kind != KindRead {
		return hidden.verdict()
	}
	return verdict
}

func (p *Problem) verdict() Verdict {
	return Verdict{Kind: KindRefused, Reason: p.Reason, Start: p.Start, End: p.End}
}

func (t *Tokens) judge(sql string) Verdict {
	parts := t.split()
	if len(parts) == 0 {
		return Verdict{Kind: KindRefused, Reason: "the SQL is empty"}
	}
	if len(parts) > MaxStatements {
		return t.verdictAt(KindRefused, parts[MaxStatements].From, "the script has over 10,000 statements; send it in parts")
	}
	statements := lists.Map(parts, t.inspect)
	if only := &statements[0]; len(statements) == 1 && only.inspection.kind == KindRead && only.role == standsAlone {
		return Verdict{Kind: KindRead, Reason: "it only reads", read: Read{input: sql, statement: only}}
	}
	return t.judgeScript(statements)
}

// MaxStatements is the most statements that one script may hold.
const MaxStatements = 10000

func (t *Tokens) judgeScript(statements []Statement) Verdict {
	var firstWrite, firstSetting, openedBy *Statement
	prepares := false
	for i := range statements {
		s := &statements[i]
		switch n := s.inspection; {
		case n.kind == KindRefused:
			return t.verdictAt(KindRefused, n.reasonToken, n.reason)
		case s.Verb == "execute" && !prepares:
			return t.verdictAt(KindRefused, s.whole.From, "EXECUTE needs its PREPARE in the same script; or send the statement itself, with params")
		case s.role == standsAlone && n.kind == KindWrite && firstWrite == nil:
			firstWrite = s
		case s.role == opensTransaction:
			openedBy = s
		case s.role == closesTransaction:
			openedBy = nil
		}
		prepares = prepares || s.Verb == "prepare"
		if s.role != standsAlone && firstSetting == nil {
			firstSetting = s
		}
	}
	switch {
	case firstWrite == nil && firstSetting != nil:
		return t.verdictAt(KindRefused, firstSetting.whole.From, settingAdvice(firstSetting))
	case firstWrite == nil:
		return t.verdictAt(KindRefused, statements[1].whole.From, fmt.Sprintf("there are %d reads here; send one a call", len(statements)))
	case openedBy != nil:
		return t.verdictAt(KindRefused, openedBy.whole.From, "the script leaves a transaction open; end it with COMMIT")
	}
	verdict := t.verdictAt(KindWrite, firstWrite.inspection.reasonToken, firstWrite.inspection.reason)
	verdict.script = Script{t.dialect, statements}
	return verdict
}

func settingAdvice(s *Statement) string {
	reason := s.inspection.display(s.whole.From) + " acts on one connection, and calls do not share one; "
	if s.Verb == "use" {
		return reason + "name tables as database.table instead"
	}
	return reason + "it can only be part of a write-query script that also writes"
}

func (t *Tokens) verdictAt(kind Kind, token int, reason string) Verdict {
	verdict := Verdict{Kind: kind, Reason: reason}
	verdict.Start, verdict.End = t.Span(min(token, t.Len()-1))
	return verdict
}

// Report is a verdict as the classify command prints it.
type Report struct {
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	// Query is a read after the automatic LIMIT, or else the input.
	Query string `json:"query"`
	// Start and End are the bytes of the input that Reason is about.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
}

// NewReport classifies sql and applies the default limit.
func NewReport(sql string, dialect Dialect, defaultLimit int) Report {
	verdict := Classify(sql, dialect)
	report := Report{verdict.Kind.String(), verdict.Reason, sql, verdict.Start, verdict.End}
	if read, ok := verdict.Read(); ok {
		report.Query = read.Limit(defaultLimit).Shown
	}
	return report
}
