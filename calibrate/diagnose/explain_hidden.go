package diagnose

import (
	"fmt"
	"math"
	"slices"
)

// hiddenServers speaks of a server whose NICs no group is without. It would slow all siblings alike, so only the prediction
// can clear it. Calls inside the servers cannot convict it: NICs that are all slower than the topology says look the same.
func (q *inquiry) hiddenServers() []string {
	const tolerated, advice = 0.08, "`hcclsim calibrate run --survey` measures each server apart from the others."
	if last := len(q.run.Ranks) - 1; q.cluster.All().Place(last).Server == 0 {
		weighty := q.weightySets()
		if len(weighty) > 0 && !slices.ContainsFunc(weighty, func(set *siblings) bool { return set.level-set.common > tolerated }) {
			return nil
		}
		return []string{"The job has one server, and its calls are not known to take what is predicted. With no other server to hold it against, " +
			"a slow one cannot be told from a topology that needs calibrating."}
	}
	if len(q.serversWithoutControl()) == 0 {
		return nil
	}
	var worst *siblings
	inside := 0.0 // the level of the longest calls that need no NIC, if they are quicker than predicted
	for _, set := range slices.Backward(q.weightySets()) {
		if set.links&linkSetOf(q.nic()) == 0 {
			inside = min(0, set.level-set.common)
		} else if worst == nil || set.level-set.common > worst.level-worst.common {
			worst = set
		}
	}
	if worst == nil {
		return []string{"Every group that crosses servers crosses the same ones, and no large call between them has a size to predict it by, " +
			"so a server whose NICs are all slow would not be found. " + advice}
	}
	if worst.level-worst.common-inside < tolerated {
		return nil
	}
	return []string{fmt.Sprintf("The %v of %v takes %.2f times the prediction in every group that makes it. One server with slow NICs would do that, "+
		"and so would a network that is slower than the topology says. %s", worst.call.Op, worst.call.Bytes, math.Exp(worst.level-worst.common), advice)}
}

// serversWithoutControl lists the servers whose NICs are used, but in no set by some readings and not by others.
func (q *inquiry) serversWithoutControl() (servers []int) {
	for server, ranks := range q.servers {
		seen, crossing := map[*reading]bool{}, map[*siblings]int{}
		for _, rank := range ranks {
			for _, r := range q.ofRank[rank] {
				if !seen[r] && r.set.links&linkSetOf(q.nic()) != 0 {
					seen[r] = true
					crossing[r.set]++
				}
			}
		}
		controlled := false
		for set, count := range crossing {
			controlled = controlled || count < len(set.readings)
		}
		if len(crossing) > 0 && !controlled {
			servers = append(servers, server)
		}
	}
	return servers
}
