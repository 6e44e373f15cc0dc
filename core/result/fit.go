package result

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// maxLossBytes is the room for the sentence that says what Fit left out.
	maxLossBytes = 220
	lossMembers  = `,"truncated":true,"notice":`
	nothingFits  = `{"truncated":true,"notice":"The answer does not fit in --max-result-bytes."}`
)

// Fit returns a JSON object, such as an envelope, within maxBytes, which is MinBytes or more. One that
// fits comes back as it is. Any other loses its last rows first, then the ends of its longest lists and
// texts, and last its scalars, warnings and notice. It then has "truncated": true, and its "notice"
// names what was left out. A member named in keep stays whole if it takes half of maxBytes at most.
func Fit(document []byte, maxBytes int, keep ...string) []byte {
	if len(document) <= maxBytes {
		return document
	}
	if document[0] != '{' || !json.Valid(document) {
		return []byte(nothingFits)
	}
	f := fitting{maxBytes: maxBytes, keep: keep}
	root := f.parse(document, "", false, 0)
	room := maxBytes - len(lossMembers) - maxLossBytes
	if root.least > room && len(keep) > 0 {
		return Fit(document, maxBytes)
	} else if root.least > room {
		return []byte(nothingFits)
	}
	f.shorten(root, room)
	f.report(root)
	return root.appendJSON(make([]byte, 0, maxBytes))
}

// FitText returns plain text within maxBytes. Its longest lines are cut, so that a short last one survives.
func FitText(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	lines := strings.SplitN(text, "\n", max(maxBytes/leastTextBytes, 1))
	sizes, shares := lists.Map(lines, func(line string) int { return len(line) }), make([]int, len(lines))
	shareOut(shares, sizes, maxBytes-(len(lines)-1))
	for i, line := range lines {
		lines[i] = Cut(line, shares[i])
	}
	return strings.Join(lines, "\n")
}

// fitting is one run of Fit.
type fitting struct {
	maxBytes int
	keep     []string
	// losses are phrases for the notice.
	losses      []string
	droppedRows int
}

// shorten makes n take at most room, which is n.least or more, and returns what it then takes.
func (f *fitting) shorten(n *node, room int) int {
	switch {
	case n.whole <= room:
		return n.whole
	case n.kind == textNode && n.isRows():
		f.dropCSVRows(n, room)
		return len(n.raw)
	case n.kind == textNode:
		n.raw = fitString(n.text(), room)
		f.lose("the end of " + n.key)
		return len(n.raw)
	case n.kind == objectNode || n.keptLongest && n.keepsEveryItem(room):
		return f.shortenChildren(n, room)
	}
	return f.dropItems(n, room)
}

func (n *node) keepsEveryItem(room int) bool {
	for _, child := range n.children {
		room -= child.least
	}
	return len(n.children) == n.length && n.punctuation() <= room
}

// shortenChildren gives each child its least, then what is essential in it, then the rest, and rows last.
func (f *fitting) shortenChildren(n *node, room int) int {
	used := n.punctuation()
	shares := make([]int, len(n.children))
	spare := room - used
	for _, want := range []func(*node) int{leastBytes, essentialBytes, bytesUnlessRows, wholeBytes} {
		spare = shareOut(shares, lists.Map(n.children, want), spare)
	}
	unused := 0 // a list rarely ends just where its share does
	for i, child := range n.children {
		if !child.isRows() {
			shares[i], unused = shares[i]+unused, 0
		}
		size := f.shorten(child, shares[i])
		used, unused = used+size, unused+shares[i]-size
		if omitted := n.member(child.key + omittedSuffix); omitted != nil && child.kind == listNode {
			omitted.add(child.length - len(child.children))
		}
	}
	return used
}

func leastBytes(n *node) int     { return n.least }
func essentialBytes(n *node) int { return n.essential }
func wholeBytes(n *node) int     { return n.whole }

func bytesUnlessRows(n *node) int {
	if n.isRows() {
		return n.least
	}
	return n.whole
}

// shareOut raises each share towards its want, evenly, and returns what is left of spare.
func shareOut(shares, wants []int, spare int) int {
	lack := func(i int) int { return max(wants[i]-shares[i], 0) }
	order := make([]int, len(shares))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lack(a), lack(b)) })
	for served, i := range order {
		given := min(lack(i), spare/(len(order)-served))
		shares[i], spare = shares[i]+given, spare-given
	}
	return spare
}

// dropItems keeps the first items that fit whole or, if there is none, as much of the first as fits.
func (f *fitting) dropItems(n *node, room int) int {
	used, kept := len("[]"), 0
	for _, child := range n.children {
		size := child.whole + min(kept, len(","))
		if used+size > room {
			break
		}
		used, kept = used+size, kept+1
	}
	if kept == 0 && len(n.children) > 0 && used+n.children[0].least <= room {
		used, kept = used+f.shorten(n.children[0], room-used), 1
	}
	n.children = n.children[:kept]
	if n.isRows() {
		f.droppedRows += n.length - kept
	}
	if kept < n.length {
		f.lose(fmt.Sprintf("the last %d of %d %s", n.length-kept, n.length, n.key))
	}
	return used
}

// dropCSVRows cuts between records, so that no value is left half written.
func (f *fitting) dropCSVRows(n *node, room int) {
	text, quoted := n.text(), false
	kept, keptBytes, start, records, dropped := 0, len(`""`), 0, 0, 0
	for i := range len(text) {
		if quoted = quoted != (text[i] == '"'); quoted || text[i] != '\n' {
			continue
		}
		if keptBytes += len(appendEscaped(nil, text[start:i+1])); keptBytes <= room {
			kept = i + 1
		} else if isHeader := records == 0; !isHeader {
			dropped++
		}
		start, records = i+1, records+1
	}
	n.raw = AppendString(nil, text[:kept])
	f.droppedRows += dropped
	f.lose(fmt.Sprintf("the last %d of %d rows", dropped, max(records-1, 0)))
}

func (f *fitting) lose(phrase string) { f.losses = lists.AppendNew(f.losses, phrase) }

// report says what was lost, in the answer's notice.
func (f *fitting) report(root *node) {
	home := root.noticeHolder()
	home.member("row_count").add(-f.droppedRows)
	loss := fitString(" Left out to fit --max-result-bytes: "+strings.Join(f.losses, ", ")+".", maxLossBytes)
	notice := strings.TrimSpace(home.member("notice").text() + string(Unquoted(loss)))
	home.set("truncated", []byte("true"))
	home.set("notice", AppendString(nil, notice))
}
