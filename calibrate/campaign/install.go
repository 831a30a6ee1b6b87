package campaign

import (
	"cmp"
	"path/filepath"
)

// HCCLTestFolder is where hccl_test is built in an installation of CANN. An empty home stands for the usual one.
func HCCLTestFolder(home string) string {
	return filepath.Join(cmp.Or(home, "/usr/local/Ascend/ascend-toolkit/latest"), "tools/hccl_test/bin")
}
