//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestTimesHaveOneShapeAtEveryHour(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, threeNotes)))
	run(p, "loading the page's helpers", chromedp.Evaluate[chromedp.Void](
		`void import("/assets/dom.js").then(dom => { window.localTime = dom.localTime })`))
	p.until(`"localTime" in window`)
	// With no zone these are read in the browser's own, so each must come back as it is.
	for _, local := range []string{"2026-01-02 00:00:00", "2026-01-02 09:04:05", "2026-12-31 12:00:00", "2026-12-31 23:59:59"} {
		shown := run(p, "formatting "+local, chromedp.Evaluate[string](fmt.Sprintf(`localTime(%q.replace(" ", "T"))`, local)))
		mcptest.Contains(t, shown, local+" ")
	}
}
