package sqltext_test

import (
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
		{"DO $$ BEGIN EXECUTE 'CREATE ROLE u PASSWORD ''#x'''; END $$", "DO $$ BEGIN EXECUTE 'CREATE ROLE u PASSWORD '***'; END $$"},
		{"SET PASSWORD FOR u = 'x'", "SET PASSWORD FOR u = '***'"},
		{"ALTER USER u IDENTIFIED WITH native BY 'x'", "ALTER USER u IDENTIFIED WITH native BY '***'"},
		{"ALTER USER u PASSWORD 'it's mine'", "ALTER USER u PASSWORD '***'"},
		{"ALTER USER u PASWORD 'x' VALID UNTIL '2030-01-01'", "ALTER USER u PASWORD '***' VALID UNTIL '2030-01-01'"},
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
