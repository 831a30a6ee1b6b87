package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"hcclsim/internal/input"
)

// Release is a release of CANN, the toolkit that HCCL comes with. The zero value means that none was named.
type Release struct{ major, minor int }

// The releases whose rules are known.
var (
	CANN85 = Release{8, 5}
	CANN90 = Release{9, 0}
	CANN91 = Release{9, 1}
	CANN92 = Release{9, 2}
)

// Releases lists those whose rules are known, oldest first.
func Releases() []Release { return []Release{CANN85, CANN90, CANN91, CANN92} }

var releasePattern = regexp.MustCompile(`(?i)^\s*(?:cann[ _-]?)?v?(\d{1,2})\.(\d{1,2})(?:[.-][0-9a-z.-]+)?\s*$`)

// ParseRelease reads a release as CANN prints it, such as 8.5, 9.0.0 or 8.3.RC1. Only the first two numbers count.
func ParseRelease(text string) (Release, error) {
	var release Release
	if match := releasePattern.FindStringSubmatch(text); match != nil {
		release.major, _ = strconv.Atoi(match[1])
		release.minor, _ = strconv.Atoi(match[2])
	}
	if release.major == 0 {
		return Release{}, &input.Error{
			Problem: fmt.Sprintf("%q is not a CANN release", text),
			Fix:     "use 8.5, 9.0, 9.1 or 9.2, or the version that CANN prints, such as 8.3.RC1",
		}
	}
	return release, nil
}

// Named reports whether the user said which release runs.
func (r Release) Named() bool { return r != Release{} }

// Before reports whether r is the older of the two.
func (r Release) Before(other Release) bool {
	return cmp.Or(cmp.Compare(r.major, other.major), cmp.Compare(r.minor, other.minor)) < 0
}

// Rules is the known release that stands for r: the newest if none was named, and else the nearest.
func (r Release) Rules() Release {
	known := Releases()
	for _, release := range known {
		if r.Named() && !release.Before(r) {
			return release
		}
	}
	return known[len(known)-1]
}

func (r Release) String() string {
	if !r.Named() {
		return ""
	}
	return fmt.Sprintf("%d.%d", r.major, r.minor)
}

// MarshalText writes the release's number.
func (r Release) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (r *Release) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRelease(string(text))
	return err
}

// CANN records the release in a result. It is zero for a product whose rules do not depend on one.
type CANN struct {
	Rules Release `json:"cann,omitzero"`       // whose rules applied
	Named Release `json:"cann_named,omitzero"` // what the user named, if anything
}

// On says whose rules stand for the release on a product.
func (r Release) On(product Product) CANN {
	if !product.HasReleases() {
		return CANN{}
	}
	return CANN{Rules: r.Rules(), Named: r}
}

// Label names the release for a heading, as in "CANN 9.2" or "CANN 8.3 by the rules of 8.5". It is empty for no release.
func (c CANN) Label() string {
	switch {
	case !c.Rules.Named():
		return ""
	case c.Named.Named() && c.Named != c.Rules:
		return fmt.Sprintf("CANN %v by the rules of %v", c.Named, c.Rules)
	}
	return "CANN " + c.Rules.String()
}

// Unheeded says why naming the release changes nothing on a product. It is empty if it may, or if none is named.
func (r Release) Unheeded(product Product) string {
	switch {
	case !r.Named() || product.HasReleases():
		return ""
	case product == Generic || product.RunsNCCL():
		return fmt.Sprintf("CANN %v is ignored, as %v does not run HCCL", r, product)
	}
	return fmt.Sprintf("CANN %v changes nothing here: hcclsim has one set of rules for %v, whatever the release", r, product)
}

// HasReleases reports whether the product's rules are held for each release. The 950 has one set, and NCCL is no part of CANN.
func (p Product) HasReleases() bool {
	return p.Library() == HCCL
}
