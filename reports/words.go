package reports

import (
	"fmt"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// addQuestion says what was asked, in one paragraph.
func addQuestion(b builder, inputs predict.Inputs) {
	b.prose("%s: %s; %s", inputs.Topology, under(inputs.Layout, inputs.CANN), strings.Join(callOptions(inputs), "; "))
	b.item("With ", "%s", assignments(inputs.Env))
}

func callOptions(inputs predict.Inputs) (parts []string) {
	if inputs.Group != "" {
		parts = append(parts, "group "+inputs.Group)
	}
	parts = append(parts, inputs.DType.String())
	if inputs.Reduction != model.Sum {
		parts = append(parts, inputs.Reduction.String())
	}
	if inputs.Root != 0 {
		parts = append(parts, fmt.Sprintf("root %d", inputs.Root))
	}
	if inputs.Imbalance > 1 {
		parts = append(parts, fmt.Sprintf("imbalance %g", inputs.Imbalance))
	}
	if inputs.ZeroCopy {
		parts = append(parts, "zero-copy")
	}
	if inputs.Capture {
		parts = append(parts, "captured")
	}
	if inputs.Late != nil {
		parts = append(parts, lateRanks(inputs.Late))
	}
	if inputs.Schedule != "" {
		parts = append(parts, "bare schedule "+inputs.Schedule)
	} else {
		parts = append(parts, inputs.Timing.String()+" timing")
	}
	return parts
}

// under adds to a heading the release whose rules applied, if the product has releases.
func under(heading string, cann model.CANN) string {
	if label := cann.Label(); label != "" {
		return heading + "; " + label
	}
	return heading
}

// assignments writes variables as a shell would read them.
func assignments(variables predict.Variables) string {
	var words []string
	for _, v := range variables.Sorted() {
		words = append(words, v.Assignment())
	}
	return strings.Join(words, " ")
}

// shortChoice names an executor and its levels for a table. JSON and CSV keep the names that HCCL logs.
func shortChoice(choice algorithms.Choice) string {
	return orDash(strings.TrimSpace(choice.ShortName() + " " + levels(choice)))
}

// levels is the algorithms between servers and between superpods, such as "ring+NHR", or one name for both.
func levels(choice algorithms.Choice) string { return strings.Join(choice.Algorithms(), "+") }

// fullChoice names all of a choice, for prose.
func fullChoice(choice algorithms.Choice) string {
	var parts []string
	for _, part := range [][2]string{
		{"", choice.Executor}, {"level1 ", choice.Level1}, {"level2 ", choice.Level2}, {"expansion ", choice.Driver.String()},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

func orDash(cell string) string {
	if cell == "" {
		return "-"
	}
	return cell
}

// span writes a range, or one value if its ends read alike.
func span(from, to string) string {
	if from == to {
		return from
	}
	return from + ".." + to
}

// becomes writes a change, or one value if both read alike.
func becomes[T comparable](from, to T) string {
	if before, after := fmt.Sprint(from), fmt.Sprint(to); before != after {
		return before + " -> " + after
	}
	return fmt.Sprint(from)
}

func counted(count int, noun string) string {
	switch {
	case count == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "sh"):
		return fmt.Sprintf("%d %ses", count, noun)
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// addJobQuestion says what was asked about a job.
func addJobQuestion(b builder, workload string, cluster predict.ClusterInputs, timing model.Timing, variables predict.Variables) {
	b.prose("%s on %s: %s; %v timing", workload, cluster.Topology, under(cluster.Layout, cluster.CANN), timing)
	b.item("With ", "%s", assignments(variables))
}
