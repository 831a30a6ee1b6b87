package env

import "slices"

// keysSince has the keys of hccl_config by the first release of torch_npu that reads them, newest first, from its tags.
var keysSince = []struct {
	release string
	keys    []string
}{
	{"26.0.0", []string{"hccl_algo", "hccl_exec_timeout", "hccl_retry_enable", "hccl_retry_params"}},
	{"7.0.0", []string{"hccl_op_expansion_mode"}},
	{"6.0.0", []string{"hccl_buffer_size"}},
}

// FirstTorchNPU is the first release of torch_npu that reads all these keys of hccl_config; an earlier one skips a key silently.
// It is empty if that is known for none of them.
func FirstTorchNPU(keys ...string) string {
	for _, row := range keysSince {
		if slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(row.keys, key) }) {
			return row.release
		}
	}
	return ""
}
