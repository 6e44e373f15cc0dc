package kwdbtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"

	"cmp"
)

type login struct {
	User     string `json:"user,omitzero"`
	Database string `json:"database,omitzero"`
}

// header is a recording's first line.
type header struct {
	Node string `json:"node"`
	login
}

// exchange is each further line: a batch and the node's replies. Replies that do not end in "ready"
// were cut short, by the node if Closed is set and else by the client leaving.
type exchange struct {
	As     *login   `json:"as,omitzero"` // nil for the header's
	Send   []string `json:"send"`
	Reply  []reply  `json:"reply,omitzero"`
	Closed bool     `json:"closed,omitzero"`
}

func (h header) newExchange(as login, batch []string) *exchange {
	if as == h.login {
		return &exchange{Send: batch}
	}
	return &exchange{As: &as, Send: batch}
}

func (e *exchange) key() string { return fmt.Sprintf("%#v %q", e.As, e.Send) }

// txStatus is the transaction status at the end of the exchange, or "" if it was cut short.
func (e *exchange) txStatus() string {
	if len(e.Reply) == 0 {
		return ""
	}
	return e.Reply[len(e.Reply)-1].Ready
}

// withoutFinalRepeats drops what a replay gives anyway, as it repeats a key's last exchange.
// Every write stays, since a replay counts them.
func withoutFinalRepeats(exchanges []*exchange) []*exchange {
	repeats := map[*exchange]bool{}
	for _, same := range groupByKey(exchanges) {
		for i := len(same) - 1; i > 0 && reflect.DeepEqual(same[i], same[i-1]) && !same[i].isWrite(); i-- {
			repeats[same[i]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(exchanges), func(e *exchange) bool { return repeats[e] })
}

func groupByKey(exchanges []*exchange) map[string][]*exchange {
	byKey := map[string][]*exchange{}
	for _, e := range exchanges {
		byKey[e.key()] = append(byKey[e.key()], e)
	}
	return byKey
}

func encodeRecording(h header, exchanges []*exchange) ([]byte, error) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(h)
	for _, e := range withoutFinalRepeats(exchanges) {
		err = cmp.Or(err, encoder.Encode(e))
	}
	return content.Bytes(), err
}

func readRecording(path string) (h header, exchanges []*exchange, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return h, nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	for err = decoder.Decode(&h); err == nil && decoder.More(); {
		e := &exchange{}
		err = decoder.Decode(e)
		exchanges = append(exchanges, e)
	}
	return h, exchanges, err
}
