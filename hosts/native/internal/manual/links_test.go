package manual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// links gives the targets within the repository, each as the path of a file and an anchor, if it has one.
func (p page) links() (targets [][2]string) {
	for _, link := range markdownLink.FindAllStringSubmatch(strings.Join(p.prose, "\n"), -1) {
		switch file, anchor, _ := strings.Cut(link[1], "#"); {
		case file == "":
			targets = append(targets, [2]string{p.path, anchor})
		case !strings.Contains(file, "://"):
			targets = append(targets, [2]string{filepath.Join(filepath.Dir(p.path), file), anchor})
		}
	}
	return targets
}

// anchors names the headings as GitHub does, which numbers a name that comes again.
func (p page) anchors() (anchors []string) {
	earlier := map[string]int{}
	for _, line := range p.prose {
		if title := heading.FindStringSubmatch(line); title != nil {
			name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			anchors = append(anchors, strings.TrimSuffix(fmt.Sprintf("%s-%d", name, earlier[name]), "-0"))
			earlier[name]++
		}
	}
	return anchors
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, p := range readPages(t, "*.md", "docs/*.md", "docs/*/*.md") {
		for _, target := range p.links() {
			file, anchor := target[0], target[1]
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, file).anchors(), anchor) {
				t.Errorf("%s: %s has no heading #%s", p.path, file, anchor)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index := readPages(t, "docs/README.md")[0]
	for _, p := range readPages(t, "docs/*.md", "docs/*/*.md") {
		if p.path != index.path && !slices.Contains(index.links(), [2]string{p.path, ""}) {
			t.Errorf("%s does not link to %s", index.path, p.path)
		}
	}
}
