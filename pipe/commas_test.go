package pipe

import (
	"testing"

	"pgregory.net/rapid"
)

func TestCommasAreFoundAlikeOnEveryProcessor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anyByte := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(",'(/09:\xac\xb0")))
		block := [64]byte(rapid.SliceOfN(anyByte, 64, 64).Draw(t, "block"))
		var wantCommas, wantOdd, wantDigits uint64
		for i, c := range block {
			switch {
			case c == ',':
				wantCommas |= 1 << i
			case c < '(' || c > 0x7f:
				wantOdd |= 1 << i
			case c >= '0' && c <= '9':
				wantDigits |= 1 << i
			}
		}
		for _, find := range []func(*[64]byte) (uint64, uint64, uint64){findCommas, findCommasPortably} {
			if commas, odd, digits := find(&block); commas != wantCommas || odd != wantOdd || digits != wantDigits {
				t.Fatalf("got %b, %b and %b, want %b, %b and %b", commas, odd, digits, wantCommas, wantOdd, wantDigits)
			}
		}
	})
}
