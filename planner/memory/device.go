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
	size, given := cluster.DeviceMemory()
	return Device{size, given}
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
