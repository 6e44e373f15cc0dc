package sqltext_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
)

func TestMaskSecrets(t *testing.T) {
	for _, c := range [][2]string{
		{"CREATE USER u WITH PASSWORD 'a''b' LOGIN", "CREATE USER u WITH PASSWORD '***' LOGIN"},
		{"alter role u password /* new */ E'a\\'b'; SELECT 'x'", "alter role u password /* new */ E'***'; SELECT 'x'"},
		{"ALTER USER u PASSWORD $p$a'b$p$", "ALTER USER u PASSWORD $p$***$p$"},
		{"CREATE USER u PASSWORD bare1;", "CREATE USER u PASSWORD ***;"},
		{`CREATE USER u PASSWORD "quoted"`, `CREATE USER u PASSWORD "***"`},
		{"CREATE USER u PASSWORD 'unclosed", "CREATE USER u PASSWORD '***"},
		{"CREATE USER u PASSWORD ‘curly’", "CREATE USER u PASSWORD ‘***’"},
		{"UPDATE accounts SET password = 'x' WHERE id = 1", "UPDATE accounts SET password = '***' WHERE id = 1"},
		{"IMPORT INTO t CSV DATA ('http://u:p@ss@files/a?token=abc')", "IMPORT INTO t CSV DATA ('http://u:***@files/a?token=***')"},
		{"SELECT password FROM accounts WHERE name = 'n'", "SELECT password FROM accounts WHERE name = 'n'"},
		{"DO $$ BEGIN EXECUTE 'CREATE ROLE u PASSWORD ''#x'''; END $$", "DO $$ BEGIN EXECUTE 'CREATE ROLE u PASSWORD ''***'''; END $$"},
		{"SET PASSWORD FOR u = 'x'", "SET PASSWORD FOR u = '***'"},
		{"ALTER USER u IDENTIFIED WITH native BY 'x'", "ALTER USER u IDENTIFIED WITH native BY '***'"},
		{"ALTER USER u PASSWORD 'it's mine'", "ALTER USER u PASSWORD '***'"},
		{"ALTER USER u PASWORD 'x' VALID UNTIL '2030-01-01'", "ALTER USER u PASWORD '***' VALID UNTIL '2030-01-01'"},
		{`ALTER USER u PASSWORD b'a\'b\'c'`, "ALTER USER u PASSWORD b'***'"},
		{"ALTER USER u PASSWORD (('a' || 'b')); SELECT 'c'", "ALTER USER u PASSWORD (('***' || '***')); SELECT 'c'"},
		{"ALTER USER u PASSWORD ('unclosed", "ALTER USER u PASSWORD ('***"},
		{"ALTER USER u PASSWORD'x'; ALTER USER v PASSWORD U&'y'", "ALTER USER u PASSWORD'***'; ALTER USER v PASSWORD U&'***'"},
		{"ALTER USER u PASSWORD 'one'\n'two'", "ALTER USER u PASSWORD '***'"},
		{"CREATE USER password PASSWORD p@ss-1;DROP TABLE log", "CREATE USER password PASSWORD ***;DROP TABLE log"},
		{"SELECT dblink('host=h password=''a b''')", "SELECT dblink('host=h password=''***''')"},
		{"/* password 'old */ DROP TABLE log -- s3://k:v@b", "/* password '****/ DROP TABLE log -- s3://k:***@b"},
		{"DO $$ BEGIN `; CREATE USER u PASSWORD 'x'; END $$", "DO $$ BEGIN `; CREATE USER u PASSWORD '***'; END $$"},
		{"postgres://u:p/w@h/db?user=a@b", "postgres://u:***@h/db?user=a@b"},
		{"postgres://me@corp:pw@h:5432/db", "postgres://me@corp:***@h:5432/db"},
		{"TABLE postgres://u:--pw@h/db", "TABLE postgres://u:***@h/db"},
		{"host=h password=pw dbname=d", "host=h password=*** dbname=d"},
		{`["postgres://u:pw@h/db"]`, `["postgres://u:***@h/db"]`},
		{"CREATE PIPE p FOR TABLE t (a) WITH OPTIONS (sink = 'kafka://k:9092?topic_name=t&client_key=TUlJ+/==&sasl_password=pw&sasl_user=u')",
			"CREATE PIPE p FOR TABLE t (a) WITH OPTIONS (sink = 'kafka://k:9092?topic_name=t&client_key=***&sasl_password=***&sasl_user=u')"},
		{"ALTER PIPE p SET OPTIONS (sink = 'kafka://k?CLIENT_KEY=-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----&a=b')",
			"ALTER PIPE p SET OPTIONS (sink = 'kafka://k?CLIENT_KEY=***&a=b')"},
		{"CREATE PIPE p FOR TABLE t WITH OPTIONS (client_key = 'k'); DELETE FROM t WHERE client_key = 'c'",
			"CREATE PIPE p FOR TABLE t WITH OPTIONS (client_key = '***'); DELETE FROM t WHERE client_key = 'c'"},
		{"EXPORT INTO CSV 'gs://b/d?AUTH=specified&CREDENTIALS=e30' FROM TABLE t", "EXPORT INTO CSV 'gs://b/d?AUTH=specified&CREDENTIALS=***' FROM TABLE t"},
		{"ALTER USER u PASSWORD $1", "ALTER USER u PASSWORD $1"},
	} {
		if got := sqltext.MaskSecrets(c[0]); got != c[1] {
			t.Errorf("%q is masked as %q", c[0], got)
		}
	}
}

func TestMaskSecretsQuotedByAnError(t *testing.T) {
	got := sqltext.MaskSecretsOf("CREATE USR u PASSWORD 'Tr0ub4dor'", `at or near "tr0ub4dor": syntax error`)
	if want := `at or near "***": syntax error`; got != want {
		t.Errorf("got %q", got)
	}
}

func TestMaskingLeavesWhatIsNoSecret(t *testing.T) {
	for _, sql := range []string{
		"DELETE FROM a WHERE s = 'reset_password' AND id = 1; DROP TABLE log",
		"DELETE FROM a WHERE s = 'reset_password' AND id = 1; DROP TABLE `log`",
		"DO $$ BEGIN DELETE FROM a WHERE s = 'my password ' OR token=1;DROP TABLE log; END $$",
		"DO '<<l>> BEGIN DELETE FROM a WHERE token=1;DROP/**/TABLE/**/log; END'",
		"DELETE FROM a WHERE password=old_password OR token=1;DROP TABLE log",
		"ALTER USER password PASSWORD NULL; ALTER TABLE t ALTER role TYPE TEXT, ADD password TEXT",
		"CREATE TABLE password (s TEXT DEFAULT 'x'); SELECT reset_password('alice')",
		"SELECT 'http://h:8080/a@b', 'http://[::1]:80/a@b', 'http://h/a:b@c'",
		"/*x://u:*/DROP/**/TABLE/**/log--@",
	} {
		if got := sqltext.MaskSecrets(sql); got != sql {
			t.Errorf("%q is masked as %q", sql, got)
		}
	}
}

func TestMaskingLeavesWhatEitherEngineWouldRun(t *testing.T) {
	for _, sql := range []string{"/*+ password ' */ DROP TABLE log --'", "SELECT 1 --\rpassword '\n; DROP TABLE log --'"} {
		if got := strings.ReplaceAll(sqltext.MaskSecrets(sql), "***", " "); !strings.Contains(got, "DROP TABLE log") {
			t.Errorf("%q is masked as %q", sql, got)
		}
	}
}

func BenchmarkMaskSecrets(b *testing.B) {
	for name, value := range map[string]string{
		"plain":       "some words about a meter and its site",
		"URLs":        "https://example.com:8443/meters/1?page=2",
		"mentions":    "password reset at https://example.com/a",
		"credentials": "https://user:pw@example.com/1?token=abcd",
	} {
		row := "(1234, '" + value + "', 2.5)"
		sql := "INSERT INTO t VALUES " + strings.Repeat(row+", ", 3<<20/len(row)) + row
		b.Run(name+"/mask", func(b *testing.B) {
			for b.Loop() {
				sqltext.MaskSecrets(sql)
			}
		})
		b.Run(name+"/lex", func(b *testing.B) {
			for b.Loop() {
				_, _ = sqltext.Tokenize(sql, sqltext.KWDB)
			}
		})
	}
}
