package algorithms

import (
	"math"

	"hcclsim/model"
	"hcclsim/model/env"
)

// Tuner is a Library whose tuner plugin reads a file of rules, so that each range of sizes can have its own algorithm.
type Tuner interface {
	// Revisions names the generations of the plugin that differ in what they read. The first is the default.
	Revisions() []string
	// Tunes reports whether the revision's rules reach an op at all.
	Tunes(revision string, op model.Op) bool
	// CanName reports whether a rule of the revision can ask for a choice. A plan departs from the default only to those.
	CanName(revision string, op model.Op, choice Choice) bool
	// WriteRules turns rules into a file. For every op that the revision tunes and the library accepts, the rules
	// are in order of size, disjoint, and cover 0 to AnySize. Those that keep the default may be ones that it cannot name.
	WriteRules(request RuleRequest) (RuleFile, error)
}

// AnySize is the upper end of an op's last rule.
const AnySize model.Bytes = math.MaxInt64

// RuleFileMark is in the text of every rule file. A file without it is somebody else's, and is never replaced.
const RuleFileMark = "Written by hcclsim plan --tuner-rules"

// Rule is what to run for an op over a range of sizes.
type Rule struct {
	Op model.Op `json:"op"`
	// From and To are both included. Like every size they are of one rank's largest buffer, whatever the plugin counts.
	From  model.Bytes `json:"from_bytes"`
	To    model.Bytes `json:"to_bytes"`
	DType model.DType `json:"dtype"`
	Choice
	// Settings make the library pick Choice without a tuner.
	Settings env.Settings `json:"-"`
	// Default is set where Choice is what the library picks by itself.
	Default bool `json:"default"`
}

// RuleRequest is what a rule file is written from.
type RuleRequest struct {
	Revision string
	Path     string       // where the plugin will find the file
	Fixed    env.Settings // the user's, with the choice of algorithms left to the library
	Rules    []Rule
}

// RuleFile is a file of rules, and how to put it to use.
type RuleFile struct {
	Text  []byte    // contains RuleFileMark
	Vars  []env.Var // turn the rules on, beside the fixed settings
	Notes []string  // whole sentences: what else the user must do or know
}
