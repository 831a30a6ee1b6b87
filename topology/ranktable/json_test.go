package ranktable

import (
	"testing"

	"hcclsim/model"
)

func TestRepeatedKeyIsAnError(t *testing.T) {
	findings := Check("", []byte("{\"server_list\": [{\"server_id\": \"a\",\n\"server_id\": \"b\"}]}"), Options{})
	if len(findings) != 1 || findings[0].Severity != model.Error || findings[0].Line != 2 || findings[0].Variable != "server_id" {
		t.Errorf("got %+v", findings)
	}
}
