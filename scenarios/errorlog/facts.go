package errorlog

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"hcclsim/internal/lazyregexp"
)

// Facts are what a message says, as far as advice depends on it. What it does not say is zero.
type Facts struct {
	Variable, Value string
	Port            int
	Window          Window

	awaited []int
}

// Window is the numbers in a MoE operator's complaint about its buffer.
type Window struct {
	NeededMB, PresentMB                      int
	Tokens, Hidden, TopK                     int
	EP, LocalExperts, Experts, SharedExperts int
	// Hierarchy says that the message names that algorithm.
	Hierarchy bool
}

var (
	variableName = lazyregexp.New(`\b(?:HCCL|HCOMM)_[A-Z0-9_]+`)
	// A value stands before its variable, or after it.
	valueBefore = lazyregexp.New(`(?i)\bvalue (\S{1,200}) (?:for|of) (?:the )?env`)
	valueAfter  = lazyregexp.New(`^(?:\]?\s?=\s?(\S{1,200})|\[([^\]\s]{1,200})\]|\]?[^\n]{0,30}?(?:\bvalue ?[:=]? ?(\[[^\]\s]{1,200}\])|set to (\S{1,200})))`)
	portNumber  = lazyregexp.New(`(?i)\bport(?: ?\[| |: ?| ?= ?)(\d{1,5})\b|\b\d{1,3}(?:\.\d{1,3}){3}:(\d{4,5})\b`)
	awaitedRank = lazyregexp.New(`(?i)\b(?:remote|dst|peer)[ _]?(?:user)?rank(?:[ _]?id)?[ :=\[]{1,3}(\d{1,7})\b`)
	// namedNumber has no name where a formula stands before the equals sign.
	namedNumber = lazyregexp.New(`(\w*)\s*(?:[=:]\s*|\[|\sis\s+)(\d{1,9})\b\]?|(\w*)\s*(?:[=:]|\sis)\s*(\d{1,9})Mi?B\b`)
	megabytes   = lazyregexp.New(`^\s?Mi?B\b`)
	needWord    = lazyregexp.New(`(?i)need|requir|expect|least`)
)

func factsOf(topic Topic, text string) (f Facts) {
	switch topic {
	case ShortBuffer:
		f.Window = windowOf(text)
	case BadVariable:
		if at := variableName.FindStringIndex(text); at != nil {
			f.Variable = text[at[0]:at[1]]
			value := cmp.Or(captured(valueBefore, text[:at[0]]), captured(valueAfter, text[at[1]:]))
			f.Value = strings.Trim(strings.TrimRight(value, ".,"), `[]"'`)
		}
	case TakenPort:
		f.Port = number(captured(portNumber, text))
	case AwaitedRank:
		if rank := captured(awaitedRank, text); rank != "" {
			f.awaited = []int{number(rank)}
		}
	case NoTopic:
	}
	return f
}

// windowOf goes by the names of the numbers, since each operator and release has its own sentence around them.
func windowOf(text string) Window {
	w := Window{Hierarchy: strings.Contains(strings.ToLower(text), "hierarchy")}
	var k, topK int
	previous := 0
	for _, at := range namedNumber.FindAllStringSubmatchIndex(text, -1) {
		if at[2] < 0 {
			at = append(at[:2], at[6:]...)
		}
		name, value := strings.ToLower(strings.ReplaceAll(text[at[2]:at[3]], "_", "")), number(text[at[4]:at[5]])
		lead := text[previous:at[3]]
		lead, previous = lead[strings.LastIndex(lead, ",")+1:], at[1]
		var field *int
		switch isBuffer := strings.Contains(name, "hcclbuffsize"); {
		case isBuffer && !needWord.MatchString(lead), name == "actual", name == "current":
			field = &w.PresentMB
		case isBuffer, megabytes.MatchString(text[at[5]:]):
			field = &w.NeededMB
		case name == "maxbs", name == "bs", name == "m":
			field = &w.Tokens
		case name == "h", name == "hidden":
			field = &w.Hidden
		case name == "k":
			field = &k
		case name == "topk":
			field = &topK
		case name == "epworldsize":
			field = &w.EP
		case name == "localmoeexpertnum":
			field = &w.LocalExperts
		case name == "moeexpertnum":
			field = &w.Experts
		case name == "sharedexpertnum":
			field = &w.SharedExperts
		default:
			continue
		}
		*field = cmp.Or(*field, value)
	}
	if w.TopK = cmp.Or(topK, k); topK > 0 { // the fused operators write a matrix product's letters, where k is the hidden size
		w.Hidden = cmp.Or(w.Hidden, k)
	}
	return w
}

// variantOf tells apart the reports of one code that need different advice.
func variantOf(r *report, f Facts) string {
	switch {
	case r.kind.Role == NotUnderstood && r.kind.Code == "":
		return strings.Map(func(c rune) rune { // repeats differ in their times, ranks and addresses
			if unicode.IsLetter(c) {
				return c
			}
			return -1
		}, r.quote)
	case f.Port == npuPort:
		return npuPortCode
	}
	return f.Variable
}

// captured is the first group of the pattern that matched.
func captured(pattern *lazyregexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// number reads digits that a pattern has bounded, and gives 0 for none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
