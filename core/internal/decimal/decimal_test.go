package decimal

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestDecimalsCompareAsFractionsDo(t *testing.T) {
	number := rapid.StringMatching(`-?[019]{1,3}(\.[019]{1,3})?([eE][+-]?[0-3])?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		exactA, _ := new(big.Rat).SetString(a)
		exactB, _ := new(big.Rat).SetString(b)
		if got := Compare([]byte(a), []byte(b)); got != exactA.Cmp(exactB) {
			t.Fatal(got)
		}
	})
}
