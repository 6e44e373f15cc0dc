package result

import (
	"math"
	"strings"
)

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
