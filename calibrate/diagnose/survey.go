package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// SurveyRequest asks for the diagnosis of a cluster's benchmarks.
type SurveyRequest struct {
	Measured calibrate.Measurements
	Baseline *calibrate.Measurements // earlier ones, or nil
	Cluster  *topology.Cluster
	Options  predict.Options
	Progress predict.Progress
}

// Survey is what the benchmarks of a cluster show.
type Survey struct {
	Hosts []Host `json:"hosts"` // each server of the topology
	Sites []Site `json:"sites"` // each set of servers that could be compared with another, slowest first
	// Ratio is the median of measured over predicted times, less what the suspects add.
	Ratio   float64 `json:"ratio"`
	Scatter float64 `json:"scatter"` // the relative standard deviation between like runs
	// Changes says what differs from the baseline, a sentence each.
	Changes []string `json:"changes,omitempty"`
}

// Site is the servers of some runs, or a log that does not name them.
type Site struct {
	Name      string              `json:"name"`
	OnServers calibrate.ServerSet `json:"on_servers,omitempty"`
	Ratio     float64             `json:"ratio"` // of its slowest run's times to those of sound servers
}

// farOff is the ratio to the prediction beyond which a cluster needs calibrating.
const farOff = 1.15

// Benchmarks diagnoses a cluster from measurements on different servers.
func Benchmarks(ctx context.Context, request SurveyRequest) (Result, error) {
	return newProbeTimer(request.Cluster, request.Options, request.Progress).diagnose(ctx, request)
}

func (t *probeTimer) diagnose(ctx context.Context, request SurveyRequest) (Result, error) {
	now, err := t.examine(ctx, request.Measured)
	if err != nil {
		return Result{}, err
	}
	if request.Baseline != nil {
		before, err := t.examine(ctx, *request.Baseline)
		if err != nil {
			return Result{}, err
		}
		now.result.Survey.Changes = now.changesSince(before)
	}
	now.result.finish()
	return now.result, nil
}

// examination is one set of measurements, and what was found in them.
type examination struct {
	surveyor
	causes []cause
	sound  []float64 // each probe's excess, were its servers sound
	result Result
}

func (t *probeTimer) examine(ctx context.Context, measured calibrate.Measurements) (*examination, error) {
	e := &examination{surveyor: surveyor{probeTimer: t, servers: t.cluster.All().Layout().Servers()}, result: Result{Survey: &Survey{Sites: []Site{}}}}
	if err := e.numberHosts(&measured); err != nil {
		return nil, err
	}
	cases, err := calibrate.Place(t.cluster, t.options, measured.Points)
	if err != nil {
		return nil, err
	}
	if e.probeSet, err = gatherProbes(ctx, t, cases); err != nil {
		return nil, err
	}
	e.names, e.onServer = measured.Names, make([][]int, len(e.servers))
	for i, p := range e.probes {
		for _, server := range p.OnServers {
			e.onServer[server] = append(e.onServer[server], i)
		}
	}
	if len(e.probes) > 0 {
		if e.causes, err = e.search(ctx); err != nil {
			return nil, err
		}
		e.addSites()
		e.addSuspects()
	}
	e.addLevel()
	return e, e.addHosts(ctx, measured.Failed)
}

// numberHosts takes the hosts that logs name in the order of their names, unless a host file has numbered them.
func (e *examination) numberHosts(measured *calibrate.Measurements) error {
	hosts := measured.UnnumberedHosts()
	numbered := slices.ContainsFunc(measured.Points, func(p calibrate.Point) bool { return p.OnServers != nil })
	switch {
	case len(hosts) == 0:
		return nil
	case numbered:
		return &input.Error{
			Field: "--hostfile", Problem: "is required, as some rows give their servers by number and others by name",
			Fix: "list the servers in the topology's order",
		}
	case len(hosts) > len(e.servers):
		return &input.Error{
			Field: "--topo", Problem: fmt.Sprintf("has %d servers, but the logs name %d hosts", len(e.servers), len(hosts)),
			Fix: "give the cluster that was measured",
		}
	}
	e.unnumbered = len(hosts) < len(e.servers)
	e.result.Notes = append(e.result.Notes, fmt.Sprintf("The hosts are taken to lie in the topology in the order of their names, from %s. "+
		"That decides their leaves and superpods; --hostfile gives the true order.", hosts[0]))
	measured.Points, measured.Failed, measured.Names = slices.Clone(measured.Points), slices.Clone(measured.Failed), nil
	return measured.NumberHosts(hosts)
}

func (e *examination) addSites() {
	effects := e.effects(e.causes)
	residuals, _ := e.residuals(effects)
	behind := make([]float64, len(e.probes))
	e.sound = make([]float64, len(e.probes))
	for i, p := range e.probes {
		behind[i] = residuals[i] + effects[i]
		e.sound[i] = p.excess - behind[i]
	}
	runs, index, survey := e.byRun(behind), numbering{}, e.result.Survey
	for _, p := range e.probes {
		at := index.of(p.site)
		if at == len(survey.Sites) {
			survey.Sites = append(survey.Sites, Site{Name: e.siteName(&p), OnServers: p.OnServers})
		}
		survey.Sites[at].Ratio = max(survey.Sites[at].Ratio, math.Exp(runs[p.run]))
	}
	slices.SortStableFunc(survey.Sites, func(a, b Site) int { return cmp.Compare(b.Ratio, a.Ratio) })
	survey.Scatter = e.scatter(e.causes)
}

// siteName has the hosts' names where all are known.
func (e *examination) siteName(p *probe) string {
	var named calibrate.Point
	for _, server := range p.OnServers {
		named.Hosts = append(named.Hosts, e.names[server])
	}
	if len(named.Hosts) == 0 || slices.Contains(named.Hosts, "") {
		return p.site
	}
	return named.Site()
}

// addLevel says what the sound servers share, and what could not be compared at all.
func (e *examination) addLevel() {
	levels, byCurve := slices.Clone(e.sound), map[string][]float64{}
	for i, p := range e.probes {
		byCurve[p.curve] = append(byCurve[p.curve], e.sound[i])
	}
	for _, p := range e.lonely {
		levels, byCurve[p.curve] = append(levels, p.excess), append(byCurve[p.curve], p.excess)
	}
	if len(levels) == 0 {
		return
	}
	e.result.Survey.Ratio = math.Exp(calibrate.Quantile(0.5, levels))
	var furthest probe
	ratio := 1.0
	for _, p := range slices.Concat(e.probes, e.lonely) {
		if values, fresh := byCurve[p.curve]; fresh {
			if own := math.Exp(calibrate.Quantile(0.5, values)); own > max(ratio, farOff) || ratio < farOff && own < ratio {
				furthest, ratio = p, own
			}
			delete(byCurve, p.curve)
		}
	}
	if ratio > farOff || ratio < 1/farOff {
		text := fmt.Sprintf("Wherever it was measured, suspects aside, %v on %d ranks takes %.2f times the prediction. That singles out no server: "+
			"the costs need calibrating (`hcclsim calibrate fit`), or all share a setting or a fault.", furthest.Op, furthest.Ranks, ratio)
		if ratio > 1 {
			e.result.Unseen = append(e.result.Unseen, text)
		} else {
			e.result.Notes = append(e.result.Notes, text)
		}
	}
	if len(e.probes) == 0 {
		e.result.Unseen = append(e.result.Unseen, "No call was measured on two different sets of servers, so none could be compared. "+
			"`hcclsim calibrate run --survey` measures them all; a CSV names each row's servers in the column on_servers.")
	} else if len(e.lonely) > 0 {
		e.result.Notes = append(e.result.Notes, fmt.Sprintf("Calls with no like on other servers were not compared: %d, such as %s on %s.",
			len(e.lonely), callName(&e.lonely[0]), e.siteName(&e.lonely[0])))
	}
}

func callName(p *probe) string { return fmt.Sprintf("%v of %v", p.Op, p.Bytes) }

// soundTime is what a probe would take on sound servers.
func (e *examination) soundTime(i int) model.Time {
	return e.probes[i].predicted * model.Time(math.Exp(e.sound[i]))
}
