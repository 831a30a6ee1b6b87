package model

// Driver is what issues a call's tasks on the device. It decides which launch costs apply.
type Driver uint8

// The drivers. A bare schedule has none, and pays no launch cost.
const (
	NoDriver Driver = iota
	HostDriver
	AICPUDriver
	VectorDriver
	GPUDriver      // a kernel of NCCL, which has no expansion modes
	CCUSchedDriver // the 950's collective unit, from memory to memory
	CCUMSDriver    // the same, through its own small buffers
)

func (d Driver) String() string {
	return [...]string{
		NoDriver: "", HostDriver: "HOST", AICPUDriver: "AI_CPU", VectorDriver: "AIV", GPUDriver: "",
		CCUSchedDriver: "CCU_SCHED", CCUMSDriver: "CCU_MS",
	}[d]
}

// MarshalText writes the name of the expansion mode that the driver belongs to.
func (d Driver) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
