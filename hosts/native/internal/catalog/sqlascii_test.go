package catalog

import "testing"

func TestTextIsKeptDecodedOrEscaped(t *testing.T) {
	for _, c := range []struct {
		stored, want string
		guessed      bool
	}{
		{"", "", false},
		{"电表 é", "电表 é", false},
		{"\xb5\xe7\xb1\xed kWh", "电表 kWh", true},
		{"\xb5\xe7\xd5\x5c", "电誠", true}, // the last byte is a backslash
		{"M\xfcller", `M\xfcller`, true},
		{"caf\xe9", `caf\xe9`, true},
		{"电\xff\xff", `电\xff\xff`, true},
	} {
		row := decodeRow([][]byte{[]byte("plain"), []byte(c.stored)})
		if row.Values[1] != c.want || row.isGuessed(0, 1) != c.guessed || row.hasGuess() != c.guessed || row.isGuessed(0) {
			t.Errorf("%q: got %+v, want %q", c.stored, row, c.want)
		}
	}
}
