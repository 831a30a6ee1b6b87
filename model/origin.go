package model

// Origin says what stands behind a number.
type Origin uint8

// The origins.
const (
	Guessed Origin = iota // an estimate, or borrowed from another product
	Quoted                // a published figure
	Fitted                // fitted to measurements on the engine
	Given                 // set by the user
)

var originNames = []spelling{Guessed: {"guessed"}, Quoted: {"quoted"}, Fitted: {"fitted"}, Given: {"given"}}

// ParseOrigin reads an origin's name.
func ParseOrigin(text string) (Origin, error) { return parseName[Origin]("origin", text, originNames) }

func (o Origin) String() string { return originNames[o][0] }

// MarshalText writes the origin's name.
func (o Origin) MarshalText() ([]byte, error) { return []byte(o.String()), nil }
