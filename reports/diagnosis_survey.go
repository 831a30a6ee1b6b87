package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hcclsim/calibrate/diagnose"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/reports/chart"
)

func addSurveySummary(b builder, s *diagnose.Survey) {
	var parts []string
	for _, verdict := range []diagnose.Verdict{diagnose.Sound, diagnose.Suspected, diagnose.Alike, diagnose.Unclear, diagnose.NotMeasured} {
		if hosts := slices.DeleteFunc(slices.Clone(s.Hosts), func(h diagnose.Host) bool { return h.Verdict != verdict }); len(hosts) > 0 {
			words := strings.Replace(verdictWords(verdict), "told", "told apart", 1)
			parts = append(parts, fmt.Sprintf("%d %s", len(hosts), words))
		}
	}
	b.prose("%s: %s.", counted(len(s.Hosts), "server"), strings.Join(parts, ", "))
	if len(s.Sites) > 0 {
		b.prose("%s of servers compared. Like runs scatter by %s; sound ones take %.2f times the prediction.",
			counted(len(s.Sites), "set"), model.Percent(s.Scatter), s.Ratio)
	}
}

func verdictWords(v diagnose.Verdict) string { return strings.ReplaceAll(string(v), "_", " ") }

func addSurvey(b builder, s *diagnose.Survey) {
	if pairs := pairMap(s); len(pairs.Cells) > 0 {
		b.chart("pairs", pairs)
	}
	if len(s.Changes) > 0 {
		b.titledSection("Since the baseline")
		for _, change := range s.Changes {
			b.indented(2).item("- ", "%s", change)
		}
	}
	doubtful := slices.DeleteFunc(slices.Clone(s.Hosts), func(h diagnose.Host) bool {
		return h.Verdict == diagnose.Sound || h.Verdict == diagnose.NotMeasured && h.Failed == 0
	})
	if len(doubtful) > 0 {
		b.gap()
		b.only(anyText).table(hostTable(doubtful))
	}
	page := b.only(webPage)
	page.section("Every server")
	page.table(hostTable(s.Hosts))
}

func hostTable(hosts []diagnose.Host) *table {
	rows := newTable("server", "host", "verdict", "why")
	for _, h := range hosts {
		why := h.Reason
		if h.Verdict == diagnose.Sound && len(h.Unchecked) > 0 {
			why = "not checked: " + lists.And(h.Unchecked)
		}
		rows.add(countCell(h.Server), textCell(orDash(h.Name)), textCell(verdictWords(h.Verdict)), textCell(why))
	}
	return rows
}

// pairMap shows a large cluster's slowest pairs only, so that every label can be read.
func pairMap(s *diagnose.Survey) chart.Pairs {
	const mostServers = 64
	pairs := chart.Pairs{Title: "Time of each pair of servers over that of sound pairs; on the diagonal, each server alone"}
	sites := slices.DeleteFunc(slices.Clone(s.Sites), func(site diagnose.Site) bool { return len(site.OnServers) == 0 || len(site.OnServers) > 2 })
	rows := map[int]int{}
	for _, site := range sites {
		for _, server := range site.OnServers {
			if len(rows) < mostServers {
				rows[server] = 0
			}
		}
	}
	if len(s.Hosts) <= mostServers {
		for server := range s.Hosts {
			rows[server] = 0
		}
	} else {
		pairs.Title += fmt.Sprintf(" (the slowest %d of %d servers)", len(rows), len(s.Hosts))
	}
	for row, server := range slices.Sorted(maps.Keys(rows)) {
		host, number := s.Hosts[server], strconv.Itoa(server)
		rows[server] = row
		pairs.Servers = append(pairs.Servers, chart.PairServer{
			Label: cmp.Or(host.Name, "server") + " (" + number + ")", Short: number, Marked: host.Verdict == diagnose.Suspected || host.Verdict == diagnose.Alike,
		})
	}
	for _, site := range sites {
		a, hasA := rows[site.OnServers[0]]
		if b, hasB := rows[slices.Max(site.OnServers)]; hasA && hasB {
			pairs.Cells = append(pairs.Cells, chart.PairCell{A: a, B: b, Ratio: site.Ratio})
		}
	}
	return pairs
}
