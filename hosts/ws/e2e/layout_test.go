//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// findOverlaps lists the pairs of texts whose visible parts lie on each other, in the open dialog or menu or else the
// page. A chart's tip is meant to cover what is under it.
const findOverlaps = `(() => {
	const common = (a, b) => ({ left: Math.max(a.left, b.left), right: Math.min(a.right, b.right), top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom) });
	const hasArea = (box) => box.right - box.left > 2 && box.bottom - box.top > 4;
	const texts = document.createTreeWalker(document.querySelector("dialog[open], :popover-open") ?? document.body, NodeFilter.SHOW_TEXT);
	const lines = [];
	while (texts.nextNode()) {
		const node = texts.currentNode;
		if (!node.data.trim() || node.parentElement.closest(".chart-tip") || !node.parentElement.checkVisibility({ visibilityProperty: true })) continue;
		const range = document.createRange();
		range.selectNodeContents(node);
		for (let box of range.getClientRects()) {
			for (let e = node.parentElement; e; e = e.parentElement) {
				if (getComputedStyle(e).overflow !== "visible") box = common(box, e.getBoundingClientRect());
			}
			if (hasArea(box)) lines.push({ node, box });
		}
	}
	return lines.flatMap((a, i) => lines.slice(i + 1)
		.filter((b) => a.node !== b.node && hasArea(common(a.box, b.box)))
		.map((b) => a.node.data.slice(0, 40) + " and " + b.node.data.slice(0, 40)));
})()`

// findHidden lists the results that need scrolling sideways. Only a query's own rows may.
const findHidden = `[...document.querySelectorAll("body, .view, .scroll:not(.rows), .dialog-body")]
	.filter((e) => e.checkVisibility() && e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent.slice(0, 80))`

// checkLayout fails if text overlaps or is out of sight. With $SCREENSHOTS, it saves pictures in that directory.
func (p *page) checkLayout(name string) {
	p.t.Helper()
	p.settle()
	if directory := os.Getenv("SCREENSHOTS"); directory != "" {
		p.photograph(filepath.Join(directory, name))
	}
	if overlaps := run(p, "measuring text", chromedp.Evaluate[[]string](findOverlaps)); len(overlaps) > 0 {
		p.t.Errorf("%s: text overlaps:\n%s", name, strings.Join(overlaps, "\n"))
	}
	if hidden := run(p, "measuring widths", chromedp.Evaluate[[]string](findHidden)); len(hidden) > 0 {
		p.t.Errorf("%s: wider than its pane: %q", name, hidden)
	}
}

// photograph saves the page in each colour scheme, under a path that has no ending yet.
func (p *page) photograph(path string) {
	p.t.Helper()
	for _, scheme := range []string{"dark", "light"} {
		run(p, "changing the colours", chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
			_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			return err
		}))
		p.settle()
		mcptest.Must(p.t, os.WriteFile(path+"-"+scheme+".png", run(p, "taking a picture", chromedp.CaptureScreenshot()), 0o644))
	}
}

// setField gives an input a value, as a paste or a choice would.
func (p *page) setField(selector, value string) {
	p.t.Helper()
	p.waitFor(selector)
	run(p, "setting "+selector, chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`(input => {
		input.value = %q;
		for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
	})(document.querySelector(%q))`, value, selector)))
}

// submitTool fills in the Tools tab, each field as name=text, and submits it.
func (p *page) submitTool(name string, fields ...string) {
	p.t.Helper()
	p.click("#tab-tools")
	p.setField("#tools .offers", name)
	for _, field := range fields {
		key, text, _ := strings.Cut(field, "=")
		p.setField("#tools [name="+key+"]", text)
	}
	p.click("#tools .primary")
}

// showsReadably calls a tool, and checks its result with the raw JSON folded.
func (p *page) showsReadably(name string, fields []string, fragments ...string) {
	p.t.Helper()
	p.submitTool(name, fields...)
	p.waitFor("#tools .bar", name, " ms")
	p.waitFor("#tools .view", fragments...)
	p.checkLayout(name)
}

func TestTheLayoutCheckSeesOverlaps(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	p.checkLayout("empty")
	run(p, "moving a tab", chromedp.Evaluate[string](`document.querySelector("#tab-tools").style.marginLeft = "-45px"`))
	mcptest.Contains(t, strings.Join(run(p, "measuring text", chromedp.Evaluate[[]string](findOverlaps)), "\n"), "SQL and Tools")
}
