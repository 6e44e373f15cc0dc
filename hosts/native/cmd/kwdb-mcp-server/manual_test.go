package main

import (
	"fmt"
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
	mcptest.Generated(t, "../../../../docs/configuration.md", text)
}
