//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// aimAt gives the middle of an element once it can take a click. Until window.aim is ended, a click that lands
// on anything else is swallowed.
const aimAt = `(target => {
	if (!target || target.matches(":disabled, [aria-disabled=true]")) return false;
	target.scrollIntoView({ block: "nearest" });
	const box = target.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2;
	if (!target.contains(document.elementFromPoint(x, y))) return false;
	const aim = window.aim = Object.assign(new AbortController(), { hit: false });
	addEventListener("click", (event) => {
		if (aim.hit ||= target.contains(event.target)) return;
		event.preventDefault();
		event.stopImmediatePropagation();
	}, { capture: true, signal: aim.signal });
	return [x, y];
})`

// maxMisses bounds the tries at an element that keeps moving.
const maxMisses = 50

// click uses the mouse on the first visible element that holds every fragment. The page changes at any time, as
// when a call enters the history, so it aims again if the element has moved or been replaced before the click.
func (p *page) click(selector string, fragments ...string) {
	p.t.Helper()
	for range maxMisses {
		at := poll[[2]float64](p, aimAt+"("+firstVisible(selector, fragments)+")")
		run(p, "clicking "+selector, chromedp.MouseClickXY(at[0], at[1]))
		if evaluate[bool](p, "aim.abort(), aim.hit") {
			return
		}
	}
	p.t.Fatalf("%s moved away from %d clicks", selector, maxMisses)
}

// pointAt moves the mouse to the middle of an element.
func (p *page) pointAt(selector string) {
	p.t.Helper()
	at := poll[[2]float64](p, aimAt+"("+firstVisible(selector, nil)+")")
	evaluate[chromedp.Void](p, "aim.abort()")
	run(p, "pointing at "+selector, chromedp.MouseEvent(chromedp.MouseMoved, at[0], at[1]))
}

// hover points at a panel's chart until an element holds every fragment, as a chart that is resized forgets the pointer.
func (p *page) hover(panel, selector string, fragments ...string) {
	p.t.Helper()
	for range maxMisses {
		p.pointAt(panel + " .u-over")
		p.settle()
		if evaluate[bool](p, "Boolean("+firstVisible(panel+" "+selector, fragments)+")") {
			return
		}
	}
	p.t.Fatalf("%s shows %q, and not %q", selector, p.texts(panel+" "+selector), fragments)
}

// placeOf is where an element starts in the window.
func (p *page) placeOf(selector string) [2]float64 {
	p.t.Helper()
	return evaluate[[2]float64](p, fmt.Sprintf(`(({ x, y }) => [x, y])(document.querySelector(%q).getBoundingClientRect())`, selector))
}

func TestAClickFollowsAButtonThatMoves(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	evaluate[chromedp.Void](p, `addEventListener("mousedown", () => document.querySelector("header").style.height = "200px", { once: true })`)
	p.click("#tab-tools")
	mcptest.Equal(t, evaluate[bool](p, `document.querySelector("#tools").hidden`), false)
}

func TestButtonsStayUnderThePointer(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, threeNotes)))
	place := p.placeOf("#run-read")
	p.setField("#statement", "SELECT "+strings.Repeat("id + 1000000 AS a_long_name,\n", 30)+"body FROM notes")
	p.waitFor("#verdict .rewritten", "LIMIT 20")
	mcptest.Equal(t, p.placeOf("#run-read"), place)
	p.click("#run-read")
	p.waitFor("#sql .view td", "1000001")
	mcptest.Equal(t, p.placeOf("#run-read"), place)

	p.setField("#statement", "DELETE FROM notes")
	p.click("#run-write")
	p.waitFor("#confirm-preview", "3 rows")
	withPreview := p.placeOf("#confirm-no")
	evaluate[chromedp.Void](p, `document.querySelector("#confirm-preview").replaceChildren()`)
	mcptest.Equal(t, p.placeOf("#confirm-no"), withPreview)
	p.click("#confirm-no")

	p.cut()
	p.waitFor("#banner", "does not answer")
	mcptest.Equal(t, p.placeOf("#run-read"), place)
}

func TestQuickClicksDoAThingOnce(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, threeNotes), func(o *mcpserver.Options) { o.ExportDir = t.TempDir() }))
	p.showsReadably("export-query", []string{"sql=TABLE notes"}, "Download")
	at := p.placeOf("#tools .primary")
	run(p, "ending a double click", chromedp.MouseClickXY(at[0]+10, at[1]+10, chromedp.ClickCount(2)))

	// The table is opened, closed and opened before its first description can arrive.
	p.waitFor("#tree summary", "notes")
	evaluate[chromedp.Void](p, `(details => [true, false, true].forEach((open) => {
		details.open = open;
		details.dispatchEvent(new Event("toggle"));
	}))(document.querySelector("#tree details"))`)
	p.until(`[...document.querySelectorAll("#calls code")].filter((e) => e.textContent === '{"table":"notes"}').length >= 2`)
	p.waitFor("#tree .columns", "body")
	mcptest.Equal(t, strings.Count(p.texts("#tree .columns"), "body"), 1)
	mcptest.Equal(t, p.calls("export-query"), 1)
}
