package model

import "testing"

func TestOnlyTheGenericProductLacksAFamilyAndALibrary(t *testing.T) {
	for _, p := range Products() {
		if generic := p == Generic; (p.Family() == NoFamily) != generic || (p.Library() == NoLibrary) != generic {
			t.Errorf("%v has family %q and library %d", p, p.Family(), p.Library())
		}
	}
}
