package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/backup"
)

func restoreCall(c *mcptest.Client, location string, more ...string) mcptest.Answer {
	return c.Call("restore-backup", fmt.Sprintf(`{"location":%q%s}`, location, strings.Join(more, "")))
}

func restored(c *mcptest.Client, location string, more ...string) backup.RestoreReport {
	return mcptest.Data[backup.RestoreReport](restoreCall(c, location, more...))
}

func restoredWhole(t *testing.T, c *mcptest.Client, location string, more ...string) backup.RestoreReport {
	t.Helper()
	report := restored(c, location, more...)
	if !*report.Verified {
		t.Fatalf("not verified: %+v", report)
	}
	return report
}

var depot = []string{
	"CREATE SCHEMA old", "CREATE SEQUENCE ids", "CREATE TABLE makers (id int PRIMARY KEY)", "INSERT INTO makers VALUES (1)",
	"CREATE TABLE items (id int8 PRIMARY KEY DEFAULT nextval('ids'), maker int REFERENCES makers)", "INSERT INTO items (maker) VALUES (1), (1)",
	`CREATE TABLE old."Lines" (item int8 REFERENCES public.items)`, `INSERT INTO old."Lines" VALUES (2)`, "CREATE VIEW item_ids AS SELECT id FROM items",
}

func TestKWDBRestoreOfOneTableLeavesTheRest(t *testing.T) {
	uri := mcptest.KWDB(t, "depot", append([]string{"USE depot_rel"}, depot...)...)
	c := mcptest.Start(t, uri)
	location := backedUp(c, "depot_rel", `,"verify":false`).Location
	mcptest.Exec(t, uri, "USE depot_rel", "INSERT INTO makers VALUES (2)", "INSERT INTO items (maker) VALUES (2)", "DROP TABLE items CASCADE")

	restoreCall(c, location).Fails("never replaces", "public.makers", `tables: ["public.items","public.item_ids"]`, `into: "depot_rel_restored"`)
	preview := restored(c, location, `,"tables":["Items"],"dry_run":true`)
	equal(t, fmt.Sprint(statusesOf(preview.WouldRestore), *preview.WouldRestore[0].Rows, *preview.AffectedRows), "public.items:2 2")
	c.Read("SELECT * FROM depot_rel.items").Fails("does not exist")

	report := restoredWhole(t, c, location, `,"tables":["depot_rel.items"]`)
	equal(t, statusesOf(report.Tables), "public.items:match")
	contains(t, strings.Join(report.LeftOut, "\n"), "public.ids exists", "view public.item_ids", `ALTER TABLE depot_rel.old."Lines" ADD CONSTRAINT`)
	equal(t, c.Rows("SELECT count(*) FROM depot_rel.makers"), "[[2]]")
	c.Write("INSERT INTO depot_rel.items (maker) VALUES (9)").Fails("foreign key")
	mcptest.Above(t, mcptest.Exec(t, uri, "INSERT INTO depot_rel.items (maker) VALUES (1) RETURNING id"), "3")
	restoredWhole(t, c, location, `,"tables":["item_ids"]`)
	equal(t, c.Rows("SELECT count(*) FROM depot_rel.item_ids"), "[[3]]")
}

func TestKWDBRestoreIntoAnotherDatabaseIsNotTiedToTheFirst(t *testing.T) {
	uri := mcptest.KWDB(t, "twin", append([]string{"USE twin_rel"}, depot...)...)
	ownDatabases(t, uri, "Twin copy", "twin_part")
	c := mcptest.Start(t, uri)
	location := backedUp(c, "twin_rel", `,"verify":false`).Location
	equal(t, restoredWhole(t, c, location, `,"into":"Twin copy"`).Database, "Twin copy")
	part := restoredWhole(t, c, strings.TrimPrefix(location, "nodelocal://1/")+"/", `,"into":"twin_part","tables":["items"]`)
	contains(t, strings.Join(part.LeftOut, "\n"), "needs public.makers")

	mcptest.Exec(t, uri, "DROP DATABASE twin_rel CASCADE")
	equal(t, mcptest.Exec(t, uri, `INSERT INTO "Twin copy".items (maker) VALUES (1) RETURNING id`), "3")
	equal(t, mcptest.Exec(t, uri, `INSERT INTO twin_part.items (maker) VALUES (9) RETURNING id`), "3")
	equal(t, c.Rows(`SELECT count(*) FROM "Twin copy".item_ids`), "[[3]]")
	c.Write(`INSERT INTO "Twin copy".old."Lines" VALUES (9)`).Fails("foreign key")
}

func TestKWDBRestoreRefusesWhatCannotWork(t *testing.T) {
	uri := mcptest.KWDB(t, "unfit", deviceTable("pumps", "timestamptz"))
	c := mcptest.Start(t, uri)
	location := backedUp(c, "unfit_ts", `,"verify":false`).Location
	for more, want := range map[string]string{
		``:                    "never replaces",
		`,"dry_run":true`:     "never replaces",
		`,"tables":["pump"]`:  "did you mean pumps",
		`,"into":"unfit_rel"`: "is a relational one",
		`,"into":"None"`:      "leave it out",
		`,"into":"system"`:    "must not be",
	} {
		restoreCall(c, location, more).Fails(want)
	}
	restoreCall(c, location+"0").Fails("no finished backup")
	restoreCall(c, "backups/../..").Fails("location must not hold")
	restoreCall(c, "/var/backups").Fails("location must be a folder")
	restoreCall(mcptest.Start(t, mcptest.KWDBUser(t, uri, "unfit_reader", "SELECT ON TABLE pumps")), location).Fails("admin role")
}
