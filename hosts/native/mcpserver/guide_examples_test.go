package mcpserver_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/prompts"
)

const (
	scriptMark = "-- One write-query script\n"
	skipMark   = "-- Not on a single open-source node: "
)

var sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")

// sqlIn returns the SQL of a text, one tool call each, without the blocks marked as unable to run.
func sqlIn(text string) []string {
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

func sheet(t *testing.T, name string) string {
	text, err := os.ReadFile("../../../prompts/sheets/" + name + ".md")
	must(t, err)
	return string(text)
}

func TestAToolAcceptsEveryExample(t *testing.T) {
	check := func(source, text string, kinds string) {
		examples := sqlIn(text)
		if len(examples) == 0 {
			t.Errorf("%s has no examples", source)
		}
		for _, sql := range examples {
			if report := sqltext.NewReport(sql, sqltext.KWDB, 0); !strings.Contains(kinds, report.Kind) {
				t.Errorf("%s: %s is %s: %s", source, sql, report.Kind, report.Reason)
			}
		}
	}
	check("the read sheet", sheet(t, "read"), "read")
	check("the write sheet", sheet(t, "write"), "write")
	for _, guide := range prompts.All() {
		check(guide.Name, guide.Text, "read write")
	}
}
