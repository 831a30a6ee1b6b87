package env

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
)

func refuse(problem, fix string) *input.Error { return &input.Error{Problem: problem, Fix: fix} }

// write is the fix that gives a corrected value.
func write(value string) string { return fmt.Sprintf("write %q", value) }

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
func notAmong(value string, known []string) *input.Error {
	err := input.Unknown("value", value, known)
	if meant := respell(value, known); slices.Contains(known, meant) {
		err.Fix = write(meant)
	}
	return err
}

// fields splits text at any of the separators, and leaves out empty parts.
func fields(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// withoutSpaces deletes spaces but not tabs, as HCCL does.
func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }
