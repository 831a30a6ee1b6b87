package topology

import (
	"fmt"

	"hcclsim/model"
)

// CANN says which release's rules apply to the cluster.
func (c *Cluster) CANN() model.CANN { return c.release.On(c.product) }

// ReleaseNotes tell of a release that was named in vain, and of costs that were fitted under another.
func (c *Cluster) ReleaseNotes() []string {
	if why := c.release.Unheeded(c.product); why != "" {
		return []string{why}
	}
	own := c.basis.Own
	if own == nil {
		return nil
	}
	const risk = "Costs can differ between releases"
	switch fitted, rules := own.Release.On(c.product).Rules, c.CANN().Rules; {
	case fitted == rules:
		return nil
	case !own.Release.Named():
		return []string{fmt.Sprintf("the costs file records no release, and the rules of CANN %v apply here. %s: fit again with --cann %[1]v",
			rules, risk)}
	default:
		return []string{fmt.Sprintf("the costs were fitted under CANN %v, and the rules of %v apply here. %s: give --cann %[1]v, or measure again",
			fitted, rules, risk)}
	}
}
