package memory

import (
	"hcclsim/model"
	"hcclsim/topology"
)

// Device is the memory of one rank.
type Device struct {
	Memory model.Bytes // 0 if it is not known
	Given  bool        // by the topology; if not, it is the usual one of the product and grade
}

// DeviceOf gives the memory of a cluster's ranks.
func DeviceOf(cluster *topology.Cluster) Device {
	return Device{Memory: usualMemory(cluster.Product())}
}

// usualMemory follows Ascend/msmodeling's device.py for A2 and A3, and the vendors' data sheets for the rest.
// It is 0 for a product that is sold in several sizes, none of them the usual one.
func usualMemory(product model.Product) model.Bytes {
	switch product {
	case model.A2, model.A2Box16, model.A3:
		return 64 * model.GiB
	case model.Ascend910, model.Atlas300TPro:
		return 32 * model.GiB
	case model.A100, model.H100:
		return 80 * model.GiB
	case model.GH200:
		return 96 * model.GiB
	case model.B200:
		return 180 * model.GiB
	default:
		return 0
	}
}

func (d Device) judge(low, high model.Bytes) Verdict {
	switch {
	case d.Memory == 0:
		return NotChecked
	case high <= d.Memory:
		return Fits
	case low <= d.Memory:
		return Tight
	}
	return DoesNotFit
}
