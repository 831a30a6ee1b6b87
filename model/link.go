package model

// Link is a kind of link.
type Link uint8

// The kinds of link. NoLink is the zero value: where a link may be forced, it leaves the choice open.
const (
	NoLink Link = iota
	Memory      // a rank's own memory, which local copies pass through
	SIO
	HCCS
	PCIe
	RoCE
	UBMesh
	UBClos
	NVLink
	LinkCount // the length of an array indexed by Link
)

var linkNames = []spelling{
	Memory: {"memory"},
	SIO:    {"sio"},
	HCCS:   {"hccs"},
	PCIe:   {"pcie"},
	RoCE:   {"roce", "nic"},
	UBMesh: {"ub_mesh"},
	UBClos: {"ub_clos"},
	NVLink: {"nvlink"},
}

// Links lists every kind of link.
func Links() []Link { return every[Link](linkNames) }

// ParseLink reads the name of a kind of link.
func ParseLink(text string) (Link, error) { return parseName[Link]("link", text, linkNames) }

func (l Link) String() string {
	if l == NoLink {
		return ""
	}
	return linkNames[l][0]
}

// MarshalText writes the link's name.
func (l Link) MarshalText() ([]byte, error) { return []byte(l.String()), nil }
