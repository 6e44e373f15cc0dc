package result

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// maxFitDepth is deeper than any answer's own structure. What lies below is kept or dropped whole.
	maxFitDepth = 8
	// Text is never cut below leastTextBytes, so that times and most names stay whole.
	leastTextBytes = 64
	// Text up to scalarTextBytes is kept before any list.
	scalarTextBytes = 320

	// omittedSuffix names the count of what a list lacks, such as statements_omitted.
	omittedSuffix = "_omitted"
	maxCountBytes = 20
)

type nodeKind uint8

const (
	atomNode nodeKind = iota // kept whole or not at all
	textNode
	listNode
	objectNode
)

// node is a JSON value that keeps the order of its members and the spelling of its numbers.
type node struct {
	kind nodeKind
	// key is the member's name; an item of a list has that of its list.
	key string
	// raw is the JSON of an atom or a text.
	raw      []byte
	children []*node
	// length is how many items a list had. Those that could never fit are not among the children.
	length int
	// keptLongest marks what is given up last.
	keptLongest bool
	// The bytes that the value takes when cut as far as it can be, with its scalars and what is kept longest, and whole.
	least, essential, whole int
}

// isRows reports whether the node holds a table's rows, which go first and are never cut inside.
func (n *node) isRows() bool {
	return n.key == "rows" && n.kind == listNode || n.key == "csv" && n.kind == textNode
}

func (n *node) member(key string) *node {
	if n == nil || n.kind != objectNode {
		return nil
	}
	found, _ := lists.Find(n.children, func(child *node) bool { return child.key == key })
	return found
}

// set replaces a member of an object, or adds it.
func (n *node) set(key string, raw []byte) {
	if n.member(key) == nil {
		n.children = append(n.children, &node{key: key})
	}
	*n.member(key) = node{key: key, raw: raw}
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return string(Unquoted(n.raw))
}

// add changes a count, if n is one.
func (n *node) add(change int) {
	if n == nil {
		return
	}
	if count, err := strconv.Atoi(string(n.raw)); err == nil && count >= 0 && count+change >= 0 {
		n.raw = strconv.AppendInt(nil, int64(count+change), 10)
	}
}

// parse reads valid JSON.
func (f *fitting) parse(raw []byte, key string, keptLongest bool, depth int) *node {
	named := slices.Contains(f.keep, key)
	keptLongest = keptLongest || named || key == "warnings" || key == "notice"
	n := &node{key: key, raw: raw, keptLongest: keptLongest, least: len(raw), essential: len(raw), whole: len(raw)}
	switch {
	case raw[0] == '"':
		n.kind = textNode
	case raw[0] == '[' && depth < maxFitDepth:
		n.kind = listNode
		f.parseChildren(n, depth)
	case raw[0] == '{' && depth < maxFitDepth:
		n.kind = objectNode
		f.parseChildren(n, depth)
	}
	n.measure()
	if n.kind == atomNode && strings.HasSuffix(key, omittedSuffix) { // the count may grow
		n.whole = max(n.whole, maxCountBytes)
		n.least, n.essential = n.whole, n.whole
	} else if named && n.whole <= f.maxBytes/2 {
		n.least = n.whole
	}
	return n
}

func (f *fitting) parseChildren(n *node, depth int) {
	if n.isRows() {
		depth = maxFitDepth
	}
	leastSoFar := 0
	add := func(key string, value []byte) {
		if n.length++; leastSoFar <= f.maxBytes {
			child := f.parse(value, key, n.keptLongest, depth+1)
			n.children, leastSoFar = append(n.children, child), leastSoFar+child.least+1
		}
	}
	if n.kind == listNode {
		for element := range Elements(n.raw) {
			add(n.key, element)
		}
		return
	}
	for key, value := range Members(n.raw) {
		add(string(key), value)
	}
}

func (n *node) measure() {
	switch {
	case n.kind == objectNode:
		n.least, n.essential = n.punctuation(), n.punctuation()
		for _, child := range n.children {
			n.least, n.essential = n.least+child.least, n.essential+child.essential
		}
	case n.kind == listNode || n.isRows():
		n.least, n.essential = len("[]"), len("[]")
	case n.kind == textNode:
		n.least, n.essential = min(n.whole, leastTextBytes), min(n.whole, scalarTextBytes)
	}
	if n.keptLongest {
		n.essential = n.whole
	}
}

// punctuation is the bytes of a list or an object that are not its values.
func (n *node) punctuation() int {
	size := len("{}") + max(len(n.children)-1, 0)
	if n.kind == objectNode {
		for _, child := range n.children {
			size += len(AppendString(nil, child.key)) + len(":")
		}
	}
	return size
}

func (n *node) appendJSON(dst []byte) []byte {
	if n.kind != listNode && n.kind != objectNode {
		return append(dst, n.raw...)
	}
	brackets := "[]"
	if n.kind == objectNode {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == objectNode {
			dst = append(AppendString(dst, child.key), ':')
		}
		dst = child.appendJSON(dst)
	}
	return append(dst, brackets[1])
}

// WithNotice puts a sentence at the start of an envelope's notice, which it adds if there is none.
func WithNotice(envelope []byte, sentence string) []byte {
	whole := fitting{maxBytes: math.MaxInt}
	root := whole.parse(envelope, "", false, 0)
	holder := root.noticeHolder()
	holder.set("notice", AppendString(nil, strings.TrimSpace(sentence+" "+holder.member("notice").text())))
	return root.appendJSON(nil)
}

// noticeHolder is the object in which an envelope keeps its notice: its metadata, else its data, else itself.
func (n *node) noticeHolder() *node {
	holder := n
	for _, key := range []string{"data", "metadata"} {
		if inner := holder.member(key); inner != nil && inner.kind == objectNode {
			holder = inner
		}
	}
	return holder
}
