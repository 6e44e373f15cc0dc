package sqltext_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kwdb-mcp-server/core/sqltext"
)

// In a generated script, each secret stands between these marks.
const secretOpens, secretCloses = "«", "»"

// withSecrets gives the script as it is sent, and as it must be masked.
func withSecrets(marked string) (sent, masked string) {
	for {
		before, rest, found := strings.Cut(marked, secretOpens)
		sent, masked = sent+before, masked+before
		if !found {
			return sent, masked
		}
		var secret string
		secret, marked, _ = strings.Cut(rest, secretCloses)
		sent, masked = sent+secret, masked+"***"
	}
}

// scriptMaker writes scripts in which secrets stand among strings, names and comments that only look like them.
type scriptMaker struct {
	*rapid.T
	dialect sqltext.Dialect
}

func (m scriptMaker) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(m.T, "choice")
}

func (m scriptMaker) secret(pieces ...string) string {
	drawn := rapid.SliceOfN(rapid.SampledFrom(append(pieces, "x", "7", "密")), 0, 4).Draw(m.T, "secret")
	return secretOpens + "hush" + strings.Join(drawn, "") + secretCloses
}

func (m scriptMaker) password() string {
	awkward := []string{" ", ";", "--", "/*", `"`, "''", ")", "password", "\n"}
	forms := []string{
		"'" + m.secret(append(awkward, `\`, "$$")...) + "'",
		"E'" + m.secret(append(awkward, `\'`, `\\`)...) + "'",
		"$p$" + m.secret(append(awkward, "'", "$$")...) + "$p$",
		"('" + m.secret(awkward...) + "')",
	}
	if m.dialect == sqltext.KWDB {
		forms = append(forms, "b'"+m.secret(append(awkward, `\'`)...)+"'")
	}
	return m.pick(forms...)
}

func (m scriptMaker) value() string {
	return m.pick("1", "NULL", "password", `"password"`, "reset_password", "token", "'reset_password'", "'password'",
		"'my password '", "'PASSWORD = '", "$$password$$", `E'pwd\\'`, "'identified by'", "'token='", "'it''s a password'",
		"'https://example.com:8443/a@b'", "'x://'", "'u:p@h'", "'; ALTER USER u PASSWORD '", "change_password('alice')",
		"'postgres://u:"+m.secret("@", "-", "$", ";", "--")+"@h:26257/db'",
		"'s3://bucket/a?AWS_SECRET_ACCESS_KEY="+m.secret("/", "+", "=")+"&region=1'",
		"'host=h password="+m.secret()+" dbname=d'")
}

func (m scriptMaker) inspect(inBlock bool) string {
	var words []string
	switch m.pick("role", "update", "delete", "insert", "drop", "block") {
	case "role":
		words = []string{m.pick("CREATE USER", "alter role"), m.pick("u", "password", `"pwd"`), m.pick("PASSWORD", "WITH password", "IDENTIFIED BY"),
			m.password(), m.pick("", "VALID UNTIL '2030-01-01'")}
	case "update":
		words = []string{"UPDATE a SET", m.pick("password", `"Password"`, "db_pwd"), "=", m.password(), ", s =", m.value()}
	case "delete":
		words = []string{"DELETE FROM", m.pick("a", "password"), "WHERE s =", m.value(), m.pick("AND id = 1", "OR token=1", "AND password=s")}
	case "insert":
		words = []string{"INSERT INTO a (s, password) SELECT", m.value(), ",", m.pick("s", "NULL"), "WHERE s IN (", m.value(), ",", m.value(), ")"}
	case "block":
		if !inBlock {
			return "DO $body$ BEGIN " + m.inspect(true) + "; " + m.inspect(true) + "; END $body$"
		}
		fallthrough
	default:
		words = []string{"DROP TABLE", m.pick("log", "password")}
	}
	text := words[0]
	for _, word := range words[1:] {
		text += m.pick(" ", " ", "\n", " /* password */ ", " -- the password\n", " /* it's /* token= */ pwd' */ ",
			" -- was postgres://u:"+m.secret()+"@h\n") + word
	}
	return text
}

func TestMaskingChangesOnlySecrets(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000"} {
		if given := flag.Lookup(name); given.Value.String() == given.DefValue {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = flag.Set(name, given.DefValue) })
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		m := scriptMaker{t, rapid.SampledFrom([]sqltext.Dialect{sqltext.KWDB, sqltext.PostgreSQL}).Draw(t, "dialect")}
		script := m.inspect(false)
		for range rapid.IntRange(0, 3).Draw(t, "more") {
			script += m.pick(";", "; ", ";\n") + m.inspect(false)
		}
		sent, want := withSecrets(script)
		if _, problem := sqltext.Tokenize(sent, m.dialect); problem != nil {
			t.Fatalf("%q does not lex: %v", sent, problem)
		}
		if got := sqltext.MaskSecrets(sent); got != want {
			t.Fatalf("\nsent %q\ngot  %q\nwant %q", sent, got, want)
		}
	})
}

// FuzzMaskSecrets checks that no text is masked into one that has fewer statements, or other verbs.
func FuzzMaskSecrets(f *testing.F) {
	f.Add("ALTER USER u PASSWORD 'x'; DO $$ BEGIN EXECUTE E'SET pwd = \\'y\\''; END $$; DROP TABLE log")
	f.Add("DELETE FROM a WHERE s = 'x://u:p@h?token=1' /* password 'z' */; DROP TABLE log -- pwd='")
	f.Fuzz(func(t *testing.T, sql string) {
		masked := sqltext.MaskSecrets(sql)
		sqltext.MaskSecretsOf(sql, sql)
		for _, dialect := range []sqltext.Dialect{sqltext.KWDB, sqltext.PostgreSQL} {
			verdict := sqltext.Classify(sql, dialect)
			script, _ := verdict.Script()
			rest := masked
			for _, statement := range script.Statements {
				tokens, from, to := statement.Tokens()
				var shown bool
				if _, rest, shown = strings.Cut(rest, tokens.Text(from, from+1)); !shown {
					t.Fatalf("%q is masked as %q", sql, masked)
				}
				if stopsTheScript(tokens.Range(from, to)) {
					break
				}
			}
		}
	})
}

// stopsTheScript reports a URL outside quotes, or an escape in a bit string, on which a statement fails.
func stopsTheScript(statement sqltext.Range) bool {
	t := statement.Tokens
	for i := statement.From; i < statement.To; i++ {
		if text := t.Text(i, i+1); t.Symbol(i) == ':' && t.Symbol(i+1) == '/' || strings.HasPrefix(text, "b'") && strings.Contains(text, `\`) {
			return true
		}
	}
	return false
}
