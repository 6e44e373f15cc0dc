package series

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"hash/crc32"
	"strings"

	"kwdb-mcp-server/core/schema"
)

// bookmark is where a call stopped. It holds the window, so that "the last 7 days" does not move between calls.
// Its key is only compared with those of the devices, and never reaches SQL.
type bookmark struct {
	Table uint32   `json:"t"`
	Since string   `json:"s"`
	Until string   `json:"u"`
	Key   [][]byte `json:"k"`
	// Done counts the devices before Key.
	Done int `json:"n"`
}

var errBadResume = errors.New("resume must be exactly what the last call on this table gave; leave it out to start from the first device")

func tableMark(table *schema.Table) uint32 { return crc32.ChecksumIEEE([]byte(table.Path())) }

func (b bookmark) String() string {
	text, _ := json.Marshal(b) // strings and bytes cannot fail
	return base64.RawURLEncoding.EncodeToString(text)
}

func parseBookmark(typed string) (b bookmark, err error) {
	if typed = strings.TrimSpace(typed); typed == "" {
		return b, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(typed)
	if err != nil || json.Unmarshal(text, &b) != nil || b.Key == nil || b.Done < 1 {
		return b, errBadResume
	}
	return b, nil
}
