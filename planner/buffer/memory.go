// Package buffer sizes HCCL_BUFFSIZE: the device memory that a size takes, the time that it gives, and
// the floors that MoE operators set. Like HCCL's own messages, it writes MB for whole MiB.
package buffer

import "hcclsim/model"

const (
	extensionMemory = model.MiB      // beside the input and output buffers, for MC2 operators
	vectorMemory    = 40 * model.MiB // 36 of data and 4 of flags
)

// Memory is the device memory that one communicator takes on each of its ranks. With aiv, it runs a
// kernel on the vector cores.
func Memory(size model.Bytes, aiv bool) model.Bytes {
	if aiv {
		return 2*size + extensionMemory + vectorMemory
	}
	return 2*size + extensionMemory
}

func bytesOf(mb int) model.Bytes { return model.Bytes(mb) * model.MiB }

func ceilMB(size model.Bytes) int { return int(size.CeilDiv(model.MiB)) }

func memoryMiB(mb int, aiv bool) int { return ceilMB(Memory(bytesOf(mb), aiv)) }
