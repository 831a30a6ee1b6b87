package model

// Timing says what a time includes. The zero value is Queued.
type Timing uint8

// The timings.
const (
	Queued Timing = iota // the period of back-to-back calls, which hccl_test prints
	Device               // the operation alone
	Synced               // one call and a host synchronisation
)

var timingNames = []spelling{Queued: {"queued"}, Device: {"device"}, Synced: {"synced"}}

// ParseTiming reads a timing's name.
func ParseTiming(text string) (Timing, error) { return parseName[Timing]("timing", text, timingNames) }

func (t Timing) String() string { return timingNames[t][0] }

// MarshalText writes the timing's name.
func (t Timing) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
