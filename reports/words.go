package reports

import (
	"fmt"
	"regexp"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// heading says what was asked, in one paragraph.
func heading(p *page, inputs predict.Inputs) {
	parts := []string{under(inputs.Layout, inputs.CANN)}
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
	if inputs.Schedule != "" {
		parts = append(parts, "bare schedule "+inputs.Schedule)
	} else {
		parts = append(parts, inputs.Timing.String()+" timing")
	}
	p.prose("%s: %s", inputs.Topology, strings.Join(parts, "; "))
	if len(inputs.Env) > 0 {
		p.item("With ", "%s", assignments(inputs.Env))
	}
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

// executorFrame matches what an executor's name shares with the others of its op.
var executorFrame = regexp.MustCompile(
	`(?i)^(Run|Aligned)?(AllReduce|AllGather|ReduceScatter|Broadcast|Reduce|Scatter|AllToAll)(?-i:V?([A-Z]))|For91093|Opbase|Executor$`)

// engineFrame matches the op in a name of the 950, and the default engine before it.
var engineFrame = regexp.MustCompile(`^(?:Aicpu|(Aiv|Ccu\w+?))(?:AllReduce|AllGather|ReduceScatter|Broadcast|Reduce|Scatter|AllToAll)(?:VC|V)?(?:Sole)?`)

// shortChoice names an executor and its levels for a table. JSON and CSV keep the names that HCCL logs.
func shortChoice(choice algorithms.Choice) string {
	name := executorFrame.ReplaceAllString(choice.Executor, "$3")
	name = engineFrame.ReplaceAllString(name, "$1")
	name = strings.Replace(name, "Deterministic", "Deter", 1)
	return orDash(strings.TrimSpace(name + " " + levels(choice)))
}

// levels is the algorithms between servers and between superpods, such as "ring+NHR", or one name for both.
func levels(choice algorithms.Choice) string {
	if choice.Level1 == choice.Level2 {
		return choice.Level1
	}
	return strings.Trim(choice.Level1+"+"+choice.Level2, "+")
}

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

// percent writes a share, with a decimal where a whole number would hide most of it.
func percent(share float64) string {
	if size := max(share, -share); size >= 0.0005 && size < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return strings.Replace(fmt.Sprintf("%.0f%%", 100*share), "-0%", "0%", 1)
}

// span writes a range, or one value if its ends read alike.
func span(from, to string) string {
	if from == to {
		return from
	}
	return from + ".." + to
}

func caveats(p *page, sentences []string) {
	p.blank()
	p.prose("%s", strings.Join(sentences, " "))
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

func printNotes(p *page, notes []string) {
	for _, note := range notes {
		p.item("Note: ", "%s", note)
	}
}

func printWarnings(p *page, warnings []string) {
	for _, warning := range warnings {
		p.item("Warning: ", "%s", warning)
	}
}

func printExports(p *page, variables predict.Variables) {
	for _, v := range variables.Sorted() {
		p.line(v.Export())
	}
}
