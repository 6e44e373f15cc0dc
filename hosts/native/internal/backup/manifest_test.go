package backup

import (
	"encoding/json"
	"strings"
	"testing"
)

// storedManifest is the line of a manifest's file in which the table t has one more statement.
func storedManifest(t *testing.T, statement string) string {
	t.Helper()
	finish, err := json.Marshal(statement)
	if err != nil {
		t.Fatal(err)
	}
	text := `{"format":"kwdb-mcp-backup/2","database":"d","create":["CREATE DATABASE d"],"parts":[{"kind":"table","name":["public","t"],` +
		`"create":"CREATE TABLE d.public.t (a INT)","finish":[` + string(finish) + `],"rows":{"columns":["a"],"count":0,"checksum":"0"}}]}`
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func TestManifestHoldsOnlyStatementsOfItsOwnParts(t *testing.T) {
	for statement, isOwn := range map[string]bool{
		`COMMENT ON COLUMN d.public.t.a IS 'a"; DROP'`:                                  true,
		`CREATE INDEX "on" ON d.public.t (a)`:                                           true,
		`DROP TABLE d.public.t`:                                                         false,
		`ALTER TABLE d.public.other DROP COLUMN a`:                                      false,
		`ALTER TABLE t DROP COLUMN a`:                                                   false,
		`COMMENT ON TABLE d.public.t IS ''; DROP DATABASE d`:                            false,
		`SELECT setval('d.public.other', 1, true)`:                                      false,
		`CREATE TABLE d.public.t AS SELECT * FROM [DELETE FROM d.public.u RETURNING a]`: false,
	} {
		if _, err := parseManifest(storedManifest(t, statement)); (err == nil) != isOwn {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestManifestThatCannotBeReadSaysWhy(t *testing.T) {
	whole := storedManifest(t, "COMMENT ON TABLE d.public.t IS ''")
	for line, want := range map[string]string{
		whole[:len(whole)/2]:                                   "cannot be read",
		strings.Replace(whole, "backup/2", "backup/3", 1):      "use a newer server",
		strings.Replace(whole, `""rows""`, `""other""`, 1):     "not whole",
		strings.Replace(whole, `parts"":[`, `parts"":[{},`, 1): "not whole",
	} {
		if _, err := parseManifest(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestMovedChangesOnlyTheDatabase(t *testing.T) {
	m := manifest{Database: "d", Schemas: []string{"d"}, Create: []string{"COMMENT ON DATABASE d IS 'd.public.t'"}}
	for statement, want := range map[string]string{
		m.Create[0]: `COMMENT ON DATABASE "e's" IS 'd.public.t'`,
		"CREATE VIEW d.d.v (a) AS SELECT d.t.a FROM d.d.t, other.public.d": `CREATE VIEW "e's".d.v (a) AS SELECT d.t.a FROM "e's".d.t, other.public.d`,
		"SELECT nextval('d.public.q':::STRING), 'd.public.q'":              `SELECT nextval('"e''s".public.q':::STRING), 'd.public.q'`,
	} {
		if got := m.moved(statement, "e's"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPlainExportIsDefinedOnlyInTheScratchDatabase(t *testing.T) {
	const create = "CREATE TABLE t (a INT)"
	scriptsOf := func(create string, indexes ...string) (string, error) {
		scripts, _, err := exported{DatabaseName: "d", Tables: []exportedTable{{Create: create, Indexes: indexes}}}.scripts("scratch")
		return strings.Join(scripts, "\n"), err
	}
	if scripts, err := scriptsOf(create, "CREATE INDEX i on d.public.t(a)"); err != nil || !strings.HasSuffix(scripts, "on scratch.public.t(a)") {
		t.Errorf("%s: %v", scripts, err)
	}
	for _, stray := range [][]string{{"CREATE TABLE d.t (a INT)"}, {create + "; DROP TABLE d.u"}, {create, "CREATE INDEX i on other.public.t(a)"}} {
		if scripts, err := scriptsOf(stray[0], stray[1:]...); err == nil {
			t.Errorf("it would run %s", scripts)
		}
	}
}
