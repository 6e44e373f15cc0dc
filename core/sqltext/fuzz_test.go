package sqltext_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"kwdb-mcp-server/core/sqltext"
)

func FuzzClassify(f *testing.F) {
	for _, c := range verdictCases(f) {
		f.Add(c.SQL)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, dialect := range dialects {
			verdict := sqltext.Classify(sql, dialect)
			if verdict.Reason == "" || !utf8.ValidString(verdict.Reason) || !utf8.ValidString(sql[verdict.Start:verdict.End]) {
				t.Fatalf("%s: %q blames %q", dialect, verdict.Reason, sql[verdict.Start:verdict.End])
			}
			checkQuotedTextStaysText(t, sql, dialect)
			tokens, problem := sqltext.Tokenize(sql, dialect)
			if problem != nil {
				if verdict.Kind != sqltext.KindRefused {
					t.Fatalf("%s: a %s in spite of: %v", dialect, verdict.Kind, problem)
				}
				continue
			}
			blamesAComment := strings.HasPrefix(verdict.Reason, "a -- comment holds") // which respell drops
			respelt := respell(t, sql, tokens, dialect)
			if got := sqltext.Classify(respelt, dialect); got.Kind != verdict.Kind && !blamesAComment {
				t.Fatalf("%s: a %s, but %q is a %s: %s", dialect, verdict.Kind, respelt, got.Kind, got.Reason)
			}
			if read, ok := verdict.Read(); ok {
				checkWhatIsSent(t, read)
				checkNoWriteRidesAlong(t, read)
			}
		}
	})
}

// respell changes the case of words and puts a comment in every gap, having checked that it held no token.
func respell(t *testing.T, sql string, tokens *sqltext.Tokens, dialect sqltext.Dialect) string {
	var respelt strings.Builder
	last := 0
	for i := range tokens.Len() {
		start, end := tokens.Span(i)
		if start < last || end <= start {
			t.Fatalf("%s: token %d takes bytes %d to %d, after %d", dialect, i, start, end, last)
		}
		if i > 0 && start > last {
			if gap := sql[last:start]; !slices.Equal(tokenTexts(t, "("+gap+")", dialect), []string{"(", ")"}) {
				t.Fatalf("%s: %q was passed over", dialect, gap)
			}
			respelt.WriteString(" /* ' /* ; */ \" */ -- $$ (\n/**/ ")
		}
		for _, c := range []byte(sql[start:end]) {
			if tokens.Kind(i) == sqltext.Word && (c|0x20)-'a' < 26 {
				c ^= 0x20
			}
			respelt.WriteByte(c)
		}
		last = end
	}
	return respelt.String()
}

func tokenTexts(t *testing.T, sql string, dialect sqltext.Dialect) (texts []string) {
	tokens, problem := sqltext.Tokenize(sql, dialect)
	if problem != nil {
		t.Fatalf("%s: %q: %v", dialect, sql, problem)
	}
	for i := range tokens.Len() {
		texts = append(texts, tokens.Text(i, i+1))
	}
	return texts
}

// checkWhatIsSent holds the text that reaches the database against the statement that was judged.
func checkWhatIsSent(t *testing.T, read sqltext.Read) {
	dialect, limited := read.Dialect(), read.Limit(20)
	want := tokenTexts(t, read.Text(), dialect)
	if limited.Appended {
		want = append(want, "LIMIT", "21")
	}
	sent, err := sqltext.Checked(limited.Read.SQL(), dialect)
	if err != nil {
		t.Fatalf("%s: %q is sent: %v", dialect, limited.Read.SQL(), err)
	}
	if got := tokenTexts(t, sent.Text(), dialect); !slices.Equal(got, want) {
		t.Fatalf("%s: sends %q, want %q", dialect, got, want)
	}
}

func checkNoWriteRidesAlong(t *testing.T, read sqltext.Read) {
	for _, sql := range []string{
		read.SQL() + ";DELETE FROM t",
		"DELETE FROM t;" + read.SQL(),
		read.SQL() + " UNION SELECT nextval('s')",
		read.SQL() + " UNION (WITH d AS (DELETE FROM t RETURNING a) TABLE d)",
		"WITH r AS (" + read.SQL() + ") DELETE FROM t",
		"WITH r AS (" + read.SQL() + "), d AS (UPDATE t SET a = 1) TABLE r",
	} {
		if sqltext.Classify(sql, read.Dialect()).Kind == sqltext.KindRead {
			t.Fatalf("%s: %q is called a read", read.Dialect(), sql)
		}
	}
}

func checkQuotedTextStaysText(t *testing.T, text string, dialect sqltext.Dialect) {
	if text == "" || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return
	}
	read, err := sqltext.Checked("SELECT "+sqltext.QuoteString(text)+" AS "+sqltext.QuoteName(text), dialect)
	if err != nil {
		t.Fatalf("%s: once quoted: %v", dialect, err)
	}
	if tokens, _, to := read.Tokens(); to != 4 || tokens.Kind(1) != sqltext.String || tokens.Name(3) != text {
		t.Fatalf("%s: %q has %d tokens and the name %q", dialect, read.SQL(), to, tokens.Name(3))
	}
}
