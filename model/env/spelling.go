package env

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
)

// refusal is why HCCL will not start with a value.
type refusal struct {
	problem, advice string
	value           string // what was evidently meant, if anything; it outranks the advice
}

func refuse(problem, advice string) *refusal { return &refusal{problem: problem, advice: advice} }

func correct(problem, value string) *refusal { return &refusal{problem: problem, value: value} }

func unknown(what, word string, known []string) *refusal {
	err := input.Unknown(what, word, known)
	return refuse(err.Problem, err.Fix)
}

// synonyms maps what people write, folded, to the word that HCCL wants.
var synonyms = map[string]string{
	"rhd": "H-D_R", "hd": "H-D_R", "auto": "NA",
	"alltoallv": "alltoall", "alltoallvc": "alltoall", "all2all": "alltoall", "recv": "receive",
	"aicputs": "AI_CPU",
	"1":       "true", "yes": "true", "on": "true",
	"0": "false", "no": "false", "off": "false",
}

// respell returns the known word that word evidently means, or word itself.
func respell(word string, known []string) string {
	for _, candidate := range known {
		if fold(candidate) == fold(word) || candidate == synonyms[fold(word)] {
			return candidate
		}
	}
	return word
}

func fold(word string) string {
	return strings.Join(fields(strings.ToLower(word), " \t\r\n-_\"'"), "")
}

// notAmong refuses a value that is none of the known words.
func notAmong(value string, known []string) *refusal {
	err := unknown("value", value, known)
	err.problem = fmt.Sprintf("%q is none of %s", value, strings.Join(known, ", "))
	if meant := respell(value, known); slices.Contains(known, meant) {
		err.value = meant
		err.problem += when(strings.EqualFold(meant, value), "; case matters")
	}
	return err
}

// fields splits text at any of the separators, and leaves out empty parts.
func fields(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// withoutSpaces deletes spaces but not tabs, as HCCL does.
func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }
