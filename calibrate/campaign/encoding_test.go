package campaign

import (
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

func TestHostFileInGBK(t *testing.T) {
	hosts, err := ReadHosts(testenv.WriteIn(t, t.TempDir(), "hosts", "# \xbc\xaf\xc8\xba\na:8 # \xb1\xb8\nb:8\n"))
	if err != nil || !slices.Equal(hosts, []string{"a", "b"}) {
		t.Errorf("got %v, %v", hosts, err)
	}
	_, err = ReadHosts(testenv.WriteIn(t, t.TempDir(), "hosts", "a\n\xbc\xaf\n"))
	if err == nil || !strings.Contains(err.Error(), "hosts:2: has bytes that are not UTF-8; save the file as UTF-8") {
		t.Errorf("got %v", err)
	}
}
