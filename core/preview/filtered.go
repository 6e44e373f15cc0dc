package preview

import (
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// Filtered lists the DELETEs and UPDATEs that the step would carry out on KWDB: its own, those that it
// holds, and those of the PREPARE that it executes. unseen is why it may carry out others, or "".
func (s *Step) Filtered(params [][]byte) (writes []Filtered, unseen string) {
	const unseenAdvice = ", so a DELETE or UPDATE of a time-series table cannot be checked. Send each write by itself, with its table's name." + nothingRun
	written := s
	if s.prepared != nil {
		written, params = s.prepared, s.arguments()
	}
	switch o := written.outline; {
	case s.Verb == "prepare": // it is judged at each EXECUTE, with its values
		return nil, ""
	case len(o.Nested) == sqltext.MaxNestedWrites:
		return nil, "the statement holds too many writes" + unseenAdvice
	case o.Verb == "prepare" && (o.Tokens.Symbol(o.Find("as")+1) == '@' || o.Tokens.Word(o.Find("as")+1) == "opt"):
		return nil, "the text that EXECUTE runs is not in its PREPARE" + unseenAdvice
	}
	for _, change := range append(written.Nested(), written.Change) {
		if change.Verb != "delete" && change.Verb != "update" {
			continue
		}
		if change.Targets == nil {
			return nil, "a table is not given by a plain name" + unseenAdvice
		}
		writes = append(writes, Filtered{change, s.Target(change.Targets[0]), params})
		if written != s { // the name may have meant another table at its PREPARE
			writes = append(writes, Filtered{change, written.Target(change.Targets[0]), params})
		}
	}
	return writes, ""
}

// arguments are the values of an EXECUTE, or nil unless KWDB takes them as it does plain parameters.
// It ignores a time that a PREPARE declares with another type than the column's.
func (s *Step) arguments() (values [][]byte) {
	o := s.outline
	if declaresTypes := o.Tokens.Symbol(s.prepared.outline.From+2) == '('; declaresTypes || o.Tokens.Symbol(o.From+2) != '(' {
		return nil
	}
	for _, argument := range o.Tokens.Inside(o.From + 2).List() {
		value, plain := plainValue(argument, nil)
		if !plain {
			return nil
		}
		values = append(values, slices.Clone(value))
	}
	return values
}
