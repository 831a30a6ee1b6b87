package profile

import "hcclsim/model"

// Run is the profiles of one job's ranks, joined: each call, with its span on every member of its group.
// Calls are matched by group and sequence, never by clock.
type Run struct {
	Ranks  []Rank // by global rank, for the whole job
	Groups []Group
	Steps  int      // that were profiled; 0 if none is marked
	Unseen []string // what is missing, damaged or of another run, each as a sentence
	Notes  []string
}

// Rank is what is known of one rank.
type Rank struct {
	Profiled bool
	Host     string     // empty if the profile does not name it
	Step     model.Time // the mean of its steps; 0 if none is timed
}

// Group is one communicator.
type Group struct {
	Name    string // as HCCL knows it, or its hash
	Label   string // the framework's, such as tp; may be empty
	Members []int  // global ranks, in the group's order
	Calls   []Call // by sequence, which may repeat where only some members take part in a call
	Links   []Link // empty without a matrix or tasks
}

// Call is one collective of a group, or one send with its receive.
type Call struct {
	Op       model.Op
	DType    model.DType
	Size     model.Bytes // as model.Call counts it; 0 if the profile does not give it
	Sequence int
	Spans    []Span // one for each of the group's Members
}

// Span is a call on one rank.
type Span struct {
	// Start is on the rank's own clock, from its first call. It orders one rank's calls, and gives the gaps between them.
	Start model.Time
	// Duration includes the wait for late ranks. It is 0 if the rank did not record the call.
	Duration model.Time
}

// Link is what one rank moved between itself and another over the whole profile. From is the rank whose tasks did it:
// over HCCS they often read, and the data then flows towards From.
type Link struct {
	From, To int // global ranks
	Kind     model.Link
	Bytes    model.Bytes
	Time     model.Time
}
