package prompts

import (
	"regexp"
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
)

const (
	scriptMark = "-- One write-query script\n"
	skipMark   = "-- Not on a single open-source node: "
)

var sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")

// SQLIn returns the SQL of a text, one tool call each, without the blocks marked as unable to run.
func SQLIn(text string) []string {
	var calls []string
	for _, match := range sqlBlock.FindAllStringSubmatch(text, -1) {
		switch block := match[1]; {
		case strings.HasPrefix(block, skipMark):
		case strings.HasPrefix(block, scriptMark):
			calls = append(calls, block)
		default:
			calls = append(calls, strings.Split(strings.TrimSpace(block), ";\n")...)
		}
	}
	return calls
}

// Sheet returns a file of sheets/ as a guide shows it.
func Sheet(name string) string {
	text, _ := cutKeywords(read(files, "sheets/"+name+".md"))
	return text
}

func TestAToolAcceptsEveryExample(t *testing.T) {
	check := func(source, text string, kinds string) {
		examples := SQLIn(text)
		if len(examples) == 0 {
			t.Errorf("%s has no examples", source)
		}
		for _, sql := range examples {
			if report := sqltext.NewReport(sql, sqltext.KWDB, 0); !strings.Contains(kinds, report.Kind) {
				t.Errorf("%s: %s is %s: %s", source, sql, report.Kind, report.Reason)
			}
		}
	}
	check("the read sheet", Sheet("read"), "read")
	check("the write sheet", Sheet("write"), "write")
	for _, guide := range All() {
		check(guide.Name, guide.Text, "read write")
	}
}
