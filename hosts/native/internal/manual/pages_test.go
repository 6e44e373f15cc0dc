// Package manual_test holds the manual to the product: its examples run, and its links lead somewhere.
package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const root = "../../../.."

func TestMain(m *testing.M) { mcptest.Main(m) }

// page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	path   string
	prose  []string
	blocks []block
}

type block struct {
	// language and label are the words after the opening fence.
	language, label string
	line            int
	text            string
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	content, err := os.ReadFile(path)
	mcptest.Must(t, err)
	p, inBlock := page{path: path}, false
	for i, line := range strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n") {
		words, isFence := strings.CutPrefix(line, "```")
		switch {
		case isFence && inBlock:
			inBlock = false
		case isFence:
			language, label, _ := strings.Cut(words, " ")
			p.blocks, inBlock = append(p.blocks, block{language: language, label: label, line: i + 1}), true
		case inBlock:
			p.blocks[len(p.blocks)-1].text += line + "\n"
		default:
			p.prose = append(p.prose, line)
		}
	}
	return p
}

// readPages fails the test for a pattern that matches nothing, so that a moved folder is not passed over.
func readPages(t *testing.T, patterns ...string) (pages []page) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	return pages
}
