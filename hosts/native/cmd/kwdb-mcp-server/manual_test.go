package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestManualListsEveryFlag(t *testing.T) {
	text := "| Flag | Default | Meaning |\n|---|---|---|\n"
	for _, flag := range newConfig().flags() {
		documented := flag.(cli.DocGenerationFlag)
		value := strings.Trim(documented.GetValue(), `"`)
		if !documented.TakesValue() {
			value = ""
		}
		text += fmt.Sprintf("| `--%s` | %s | %s |\n", strings.Join(flag.Names(), "`, `-"), value, documented.GetUsage())
	}
	mcptest.Generated(t, "../../../../docs/reference/flags.md", text)
}

func TestManualNamesOnlyFlagsThatExist(t *testing.T) {
	var names []string
	for _, flag := range newConfig().flags() {
		names = append(names, flag.Names()...)
	}
	pages, err := filepath.Glob("../../../../docs/*/*.md")
	mcptest.Must(t, err)
	mcptest.Above(t, len(pages), 0)
	// These are in the command lines of other programs.
	names = append(names, "build-arg", "peer", "dsn", "prebuilt", "stdio", "disable-version-check")
	for _, page := range pages {
		text, err := os.ReadFile(page)
		mcptest.Must(t, err)
		for _, flag := range regexp.MustCompile("[ `\"]--([a-z][a-z-]*)").FindAllStringSubmatch(string(text), -1) {
			if !slices.Contains(names, flag[1]) {
				t.Errorf("%s names --%s, which is no flag", page, flag[1])
			}
		}
	}
}
