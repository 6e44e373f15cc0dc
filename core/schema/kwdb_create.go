package schema

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// KWDBCreate is the CREATE statement that KWDB shows for a table, a view or a sequence, mended so that it can run.
type KWDBCreate struct {
	tokens *sqltext.Tokens
	name   sqltext.Range
	path   string
}

// ReadKWDBCreate takes a definition without foreign keys, and the columns that it shows. The object gets the
// quoted name path, each column with a default gets the one that defaultOf gives, and comments are left out.
func ReadKWDBCreate(shown, path string, columns []Column, defaultOf func(Column) string) (*KWDBCreate, error) {
	var mended strings.Builder
	for _, column := range columns {
		if column.Default == nil {
			continue
		}
		before, after, found := strings.Cut(shown, "NULL DEFAULT "+garbled(*column.Default))
		if !found { // older releases show it as it is
			before, after, found = strings.Cut(shown, "NULL DEFAULT "+*column.Default)
		}
		if !found {
			return nil, errors.New("the default of " + sqltext.QuoteName(column.Name) + " is missing")
		}
		mended.WriteString(before + "NULL DEFAULT " + defaultOf(column))
		shown = after
	}
	shown, _, _ = strings.Cut(shown, ";\nCOMMENT ON ")
	tokens, problem := sqltext.Tokenize(mended.String()+shown, sqltext.KWDB)
	if problem != nil {
		return nil, problem
	}
	name := tokens.Find(0, tokens.Len(), "table", "view", "sequence") + 1
	return &KWDBCreate{tokens, tokens.Range(name, name+1), path}, nil
}

var unicodeEscape = regexp.MustCompile(`\\u[0-9a-f]{4,8}`)

// garbled is a default as SHOW CREATE spoils it: a string with escapes loses its e and its capitals.
func garbled(expression string) string {
	if !strings.HasPrefix(expression, "e'") || !strings.HasSuffix(expression, "'") {
		return expression
	}
	return unicodeEscape.ReplaceAllStringFunc(strings.ToLower(expression[1:]), func(escape string) string {
		if code, err := strconv.ParseInt(escape[len(`\u`):], 16, 32); err == nil {
			return string(rune(code))
		}
		return escape
	})
}

// Statement makes the object, without the checks that are named.
func (c *KWDBCreate) Statement(withoutChecks []string) string {
	var edits sqltext.Edits
	edits.Set(c.name, c.path)
	for _, part := range c.parts() {
		if isCheck(part) && slices.Contains(withoutChecks, c.tokens.Name(part.From+1)) {
			edits.Set(c.tokens.Range(part.From-1, part.To), "") // with its comma
		}
	}
	return edits.Text(c.tokens.Range(0, c.tokens.Len()))
}

// parts are a table's columns, keys, indexes, families and checks, and then its tags.
func (c *KWDBCreate) parts() []sqltext.Range {
	if !c.tokens.Words(c.name.From-1, "table") {
		return nil
	}
	parts := c.tokens.Inside(c.name.To).List()
	if tags := c.tokens.Next(c.name.To); c.tokens.Words(tags, "tags") {
		parts = append(parts, c.tokens.Inside(tags+1).List()...)
	}
	return parts
}

func isCheck(part sqltext.Range) bool {
	return part.Begins("constraint") && part.After(2).Begins("check")
}

// AddColumn adds a column or tag that allows NULL and has no default.
func (c *KWDBCreate) AddColumn(column Column) (statement string) {
	for _, part := range c.parts() {
		switch {
		case statement == "" && c.tokens.Name(part.From) == column.Name && !part.Begins("family"):
			if column.Tag {
				return "ALTER TABLE " + c.path + " ADD TAG " + part.String()
			}
			nameAndType, rest := part.Cut("not", "null")
			options := c.tokens.Range(rest.Find("encode", "compress", "as"), rest.To)
			statement = strings.TrimSpace("ALTER TABLE " + c.path + " ADD COLUMN " + nameAndType.String() + " " + options.String())
		case part.Begins("family") && Mentions(part.After(2), column.Name):
			statement += " CREATE IF NOT EXISTS FAMILY " + part.Tokens.Text(part.From+1, part.From+2)
		}
	}
	return statement
}

// AddChecks adds the checks that isWanted picks by name and expression. Those in notValid are not tried on the rows.
func (c *KWDBCreate) AddChecks(notValid []string, isWanted func(name string, expression sqltext.Range) bool) (statements []string) {
	for _, part := range c.parts() {
		if name := c.tokens.Name(part.From + 1); isCheck(part) && isWanted(name, part.After(3)) {
			statement := "ALTER TABLE " + c.path + " ADD " + part.String()
			if slices.Contains(notValid, name) {
				statement += " NOT VALID"
			}
			statements = append(statements, statement)
		}
	}
	return statements
}

// IndexesOn gives the names of a relational table's indexes that hold a column, and the statements that make them.
func (c *KWDBCreate) IndexesOn(column string) (names, statements []string) {
	for _, part := range c.parts() {
		index := part.Without("unique").Without("inverted")
		if columns := index.After(2); index.Begins("index") && Mentions(columns, column) {
			names = append(names, c.tokens.Name(index.From+1))
			statements = append(statements, "CREATE "+c.tokens.Text(part.From, columns.From)+" ON "+c.path+" "+columns.String())
		}
	}
	return names, statements
}

// Mentions reports whether a name stands in a piece of SQL, inside brackets too.
func Mentions(sql sqltext.Range, name string) bool {
	for i := sql.From; i < sql.To; i++ {
		if sql.Tokens.Name(i) == name {
			return true
		}
	}
	return false
}

// WithSequence puts a sequence's full name into a default, which KWDB keeps as it was typed.
func WithSequence(expression, path string) string {
	tokens, problem := sqltext.Tokenize(expression, sqltext.KWDB)
	if problem != nil {
		return expression
	}
	var edits sqltext.Edits
	for i := range tokens.Len() {
		if slices.Contains([]string{"nextval", "currval", "setval"}, tokens.Word(i)) && tokens.Symbol(i+1) == '(' {
			edits.Set(tokens.Range(i+2, i+3), sqltext.QuoteString(path))
		}
	}
	return edits.Text(tokens.Range(0, tokens.Len()))
}

// ReadKWDBTrigger takes a trigger's CREATE statement. It gives the statement for the table at path, and the tables
// that its body names. FOLLOWS and PRECEDES go, since triggers that are made in their firing order keep it.
func ReadKWDBTrigger(shown, path string) (statement string, tables [][]string, err error) {
	tokens, problem := sqltext.Tokenize(shown, sqltext.KWDB)
	if problem != nil {
		return "", nil, problem
	}
	on := tokens.Find(0, tokens.Len(), "on")
	_, afterTable := tokens.Path(on + 1)
	body := tokens.Range(afterTable, tokens.Len()).Without("for", "each", "row")
	if body.Begins("follows") || body.Begins("precedes") {
		body = body.After(2)
	}
	return tokens.Text(0, on+1) + " " + path + " FOR EACH ROW " + body.String(), body.TableNames(), nil
}
