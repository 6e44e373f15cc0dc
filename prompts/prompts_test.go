package prompts

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestGuides(t *testing.T) {
	byName := map[string]Guide{}
	for _, guide := range All() {
		byName[guide.Name] = guide
		if guide.Title == "" || guide.Description == "" || !strings.Contains(guide.Text, "\n## ") || strings.Contains(guide.Text, "\n<!--") {
			t.Errorf("%s lacks a title, description or section, or shows a directive", guide.Name)
		}
	}
	for name := range strings.FieldsSeq(`db_description syntax_guide cluster_management data_migration installation
		performance_tuning troubleshooting backup_restore dba_template`) {
		if guide, ok := byName[name]; !ok || guide.LiveSchema != (name == "syntax_guide") {
			t.Errorf("%s: found %v, live schema %v", name, ok, guide.LiveSchema)
		}
	}
	for _, sheet := range []string{"read", "write"} {
		if _, listed := byName[sheet]; listed || !strings.Contains(byName["syntax_guide"].Text, sheetText(sheet)) {
			t.Errorf("the %s sheet should be in syntax_guide, and not a prompt", sheet)
		}
	}
}

func TestOneFileAddsAGuide(t *testing.T) {
	found := sources(fstest.MapFS{
		"audit.md":    {Data: []byte("---\r\ntitle: Audit\r\ndescription: Who: and when\r\narguments: database, table\r\n---\r\n<!-- include: sheets/a.md -->\r\n")},
		"sheets/a.md": {Data: []byte("## Trail\nText\n")},
	})
	if want := []Guide{{"audit", "Audit", "Who: and when", "# Audit\n## Trail\nText\n", true}}; !slices.Equal(found, want) {
		t.Errorf("got %+v, want %+v", found, want)
	}
}

func TestSizes(t *testing.T) {
	if words := len(strings.Fields(Instructions())); words == 0 || words >= 250 {
		t.Errorf("the instructions have %d words", words)
	}
	for _, section := range guideIndex().sections {
		if len(section.Text) == 0 || len(section.Text) >= 3000 {
			t.Errorf("%q has %d bytes", section.Heading, len(section.Text))
		}
	}
}

func TestOnlyRealToolsAreNamed(t *testing.T) {
	tools := strings.Fields(`read-query write-query query-metrics query-slow-sql describe-schema search-guides
		explain-query check-health find-gaps plot-query export-query query-history check-storage find-anomalies import-file undo-write backup-database
		restore-backup summarize-series`)
	others := strings.Fields("kwbase-sql-slow start-single-replica behind-the-fence")
	hyphenated := regexp.MustCompile("`([a-z]+(?:-[a-z]+)+)`")
	for _, guide := range append(All(), Guide{Name: "instructions", Text: Instructions()}) {
		named := 0
		for _, match := range hyphenated.FindAllStringSubmatch(guide.Text, -1) {
			if slices.Contains(tools, match[1]) {
				named++
			} else if !slices.Contains(others, match[1]) {
				t.Errorf("%s names %s, which is no tool", guide.Name, match[1])
			}
		}
		if named == 0 {
			t.Errorf("%s names no tool", guide.Name)
		}
	}
}

func TestSearchRanking(t *testing.T) {
	for query, heading := range map[string]string{
		"time_bucket":                   "Downsample",
		"ＴＩＭＥ＿ＢＵＣＫＥＴ":                   "Downsample",
		"bucket":                        "Downsample",
		"anomaly":                       "Find anomalies",
		"异常检测":                          "Find anomalies",
		"energy across a counter reset": "Energy used",
		"forecast":                      "Forecast the next",
		"predict tomorrow's load":       "Forecast the next",
		"预测明天的用电量":                      "Forecast the next",
		"daily consumption of a meter":  "Energy used",
		"每个电表每天的用电量":                    "Energy used",
		"kWh from kW":                   "Energy from power",
		"how long was the pump running": "Energy from power",
		"设备运行时长":                        "Energy from power",
		"rollup with late readings":     "Streams and",
		"hide a column":                 "Hide columns",
		"UNION ALL no_rows":             "Fences in",
		"sparse table":                  "Sparse tables",
		"稀疏表":                           "Sparse tables",
		"send new rows to Kafka":        "Send changes out",
		"发布订阅":                          "Send changes out",
		"gapfill":                       "Fill gaps",
		"latest value for each device":  "Read a time range",
		"lag()":                         "Differences and",
		"How do I back up a database?":  "Back up a database",
		"restoring a database":          "Restore a database",
		"slow query":                    "Find slow queries",
		"decommissioning nodes":         "Remove or replace",
		"too many clients already":      "Cannot connect",
		"ts.parallel_degree":            "Memory and parallelism",
		"deleting old time-series rows": "Update tags and delete",
		"40001":                         "SQL errors",
		"备份":                            "Choose a backup",
		"如何排查慢查询？":                      "Find slow queries",
		"安装":                            "Install from",
		"docker安装":                      "Try it in a Docker",
		"集群扩容":                          "Add a node",
		"导入CSV":                         "Import and export",
	} {
		if found := Search(query, 1); len(found) != 1 || !strings.HasPrefix(found[0].Heading, heading) {
			t.Errorf("%s: got %.40q, want %q", query, found, heading)
		}
	}
}

func TestOneTableIsRestoredByTheTool(t *testing.T) {
	for _, query := range queries(`restore one table|restore a single table from a backup|How do I restore just one table?|restore table
recover a dropped table|get a table back from backup|I dropped a table by mistake, restore it|restore from backup|restore
恢复一张表|如何恢复单个表|从备份中恢复一个表|只恢复某一张表|误删了表怎么恢复|还原单表|恢复表|误删数据如何恢复`) {
		if found := Search(query, 1); len(found) != 1 || !strings.HasPrefix(found[0].Text, "Call `restore-backup`") || strings.Contains(found[0].Text, "DROP") {
			t.Errorf("%s: got %.60q", query, found)
		}
	}
}

func TestSearchCounts(t *testing.T) {
	for _, c := range []struct {
		query      string
		most, want int
	}{{"table", 3, 3}, {"table", 0, 0}, {"table", -1, 0}, {"", 3, 0}, {"how is the", 3, 0}, {"zebra 熊猫 \xff", 3, 0}} {
		if found := Search(c.query, c.most); found == nil || len(found) != c.want {
			t.Errorf("Search(%q, %d) gave %d sections, want %d", c.query, c.most, len(found), c.want)
		}
	}
}

// sheetText is a file of sheets/ as a guide shows it.
func sheetText(name string) string {
	text, _ := cutKeywords(read(files, "sheets/"+name+".md"))
	return text
}
