package input

import "testing"

func TestLookalikes(t *testing.T) {
	if got, want := ToASCII("“level0：NA；４００”\u3000–\u200b网卡é"), `"level0:NA;400" -网卡é`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := Lookalikes("a；网；b"), "full-width semicolon ； (U+FF1B)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
