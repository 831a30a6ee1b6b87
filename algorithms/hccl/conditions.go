package hccl

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/model/env"
)

// condition is a test of a call together with the words for it, so that the reason that a user reads is the
// rule that ran. The zero value always holds, and says nothing.
type condition struct {
	words string
	test  func(*query) bool
	// precise, if set, gives the words for one call: of two alternatives, only the one that holds.
	precise func(*query) string
	absent  bool // the release has no such rule, so its tables leave the row out
}

func is(words string, test func(*query) bool) condition { return condition{words: words, test: test} }

func because(words string) condition { return condition{words: words} }

func (c condition) holds(q *query) bool { return !c.absent && (c.test == nil || c.test(q)) }

func (c condition) describe(q *query) string {
	if c.precise != nil {
		return c.precise(q)
	}
	return c.words
}

// when holds if all of the conditions do.
func when(conditions ...condition) condition {
	if slices.ContainsFunc(conditions, func(c condition) bool { return c.absent }) {
		return has(false)
	}
	joined := func(wordsOf func(condition) string) string {
		var words []string
		for _, c := range conditions {
			if said := wordsOf(c); said != "" {
				words = append(words, said)
			}
		}
		return strings.Join(words, ", ")
	}
	all := is(joined(func(c condition) string { return c.words }), func(q *query) bool {
		for i := range conditions {
			if !conditions[i].holds(q) {
				return false
			}
		}
		return true
	})
	if slices.ContainsFunc(conditions, func(c condition) bool { return c.precise != nil }) {
		all.precise = func(q *query) string { return joined(func(c condition) string { return c.describe(q) }) }
	}
	return all
}

// unsaid keeps a test out of the reason, where it would only say that something rare is not so.
func (c condition) unsaid() condition {
	c.words, c.precise = "", nil
	return c
}

// has keeps a row only where the rule exists.
func has(exists bool) condition { return condition{absent: !exists} }

// onlyIf applies a condition only where the rule exists, and keeps the row either way.
func onlyIf(exists bool, c condition) condition {
	if !exists {
		return condition{}
	}
	return c
}

func not(c condition) condition {
	return is("not "+c.words, func(q *query) bool { return !c.holds(q) })
}

func either(a, b condition) condition {
	one := is(a.words+" or "+b.words, func(q *query) bool { return a.holds(q) || b.holds(q) })
	one.precise = func(q *query) string {
		if a.holds(q) {
			return a.describe(q)
		}
		return b.describe(q)
	}
	return one
}

// The layout.
var (
	oneServer       = is("one server", func(q *query) bool { return q.servers == 1 })
	severalServers  = is("several servers", func(q *query) bool { return q.servers > 1 })
	onePerServer    = is("one rank per server", func(q *query) bool { return q.ranksPerServer == 1 })
	unequalServers  = is("unequal servers", func(q *query) bool { return !q.layout.equalServers })
	equalServers    = not(unequalServers).unsaid()
	withinSuperpod  = is("one superpod", func(q *query) bool { return q.pods == 1 })
	acrossSuperpods = is("several superpods", func(q *query) bool { return q.pods > 1 })
	joinedByHCCS    = is("several servers joined by HCCS", (*query).oneSuperpod)
	joinedByRoCE    = is("servers joined by RoCE", (*query).overRoCE)
	superpodPair    = is("two superpods of one server", (*query).pair)
	uncutSuperpods  = is("unequal superpods with AHC named", func(q *query) bool { return q.uncut })
	onDoubleRing    = is("the server is a double ring", func(q *query) bool { return q.wiring == doubleRing })
	onSingleRing    = because("the server is a single ring")
	onMesh          = is("the server is a mesh", func(q *query) bool { return q.wiring == fullMesh })
)

// The call and the settings.
var (
	aivMode       = is("AIV", func(q *query) bool { return q.aiv })
	inline        = is("", func(q *query) bool { return q.inline })
	notInline     = is("a reduction that the copy engine cannot do", func(q *query) bool { return !q.inline })
	nicReduces    = is("", func(q *query) bool { return q.nicReduce })
	anyOrder      = is("", (*query).detFalse)
	deterministic = is("deterministic", (*query).detOn)
	detTrue       = is("HCCL_DETERMINISTIC=true", (*query).detTrue)
	strictOrder   = is("strict order", (*query).strict)
	withoutRetry  = is("without retry", func(q *query) bool { return !q.retry })
	captured      = is("captured", func(q *query) bool { return q.call.Captured })
	inGraphMode   = is("captured", func(q *query) bool { return q.graphMode })
	notGraphMode  = not(inGraphMode).unsaid()
	level0Null    = is("level0:null drops the levels", func(q *query) bool { return q.named.Level0 == env.Null })
	noSmallRule   = because("no small-size rule applies")
)

// count is a number of ranks or servers that a rule reads.
type count struct {
	words string
	of    func(*query) int
}

var (
	allRanks    = count{"ranks", func(q *query) int { return q.ranks }}
	serverRanks = count{"ranks per server", func(q *query) int { return q.ranksPerServer }}
	allServers  = count{"servers", func(q *query) int { return q.servers }}
)

func (c count) atLeast(least int) condition {
	return is(fmt.Sprintf("%d or more %s", least, c.words), func(q *query) bool { return c.of(q) >= least })
}

func (c count) atMost(most int) condition {
	return is(fmt.Sprintf("up to %d %s", most, c.words), func(q *query) bool { return c.of(q) <= most })
}

func (c count) exactly(n int) condition {
	return is(fmt.Sprintf("%d %s", n, c.words), func(q *query) bool { return c.of(q) == n })
}

func (c count) multipleOf(n int) condition {
	return is(fmt.Sprintf("a multiple of %d %s", n, c.words), func(q *query) bool { return c.of(q)%n == 0 })
}

func (c count) powerOfTwo() condition {
	return is("a power of two of "+c.words, func(q *query) bool { return powerOfTwo(c.of(q)) })
}

// quantity is a size that a rule compares with a threshold.
type quantity struct {
	words string // with places for the comparison and the threshold
	of    func(*query) model.Bytes
	scale func(*query) int // multiplies the threshold, if set
}

var (
	callSize   = quantity{words: "%s %s", of: func(q *query) model.Bytes { return q.bytes }}
	rankShare  = quantity{words: "%s %s per rank", of: func(q *query) model.Bytes { return q.share }}
	bufferSize = quantity{words: "a buffer of %s %s", of: func(q *query) model.Bytes { return q.buffSize }}
)

// per makes the threshold grow with a count, as in "up to 1 MiB x ranks".
func (s quantity) per(c count) quantity {
	s.words, s.scale = s.words+" x "+c.words, c.of
	return s
}

// shareTimes is one rank's share multiplied by a count.
func shareTimes(c count) quantity {
	return quantity{words: "share x " + c.words + " %s %s", of: func(q *query) model.Bytes { return times(c.of(q), q.share) }}
}

func (s quantity) compared(words string, threshold model.Bytes, holds func(size, limit model.Bytes) bool) condition {
	return is(fmt.Sprintf(s.words, words, threshold), func(q *query) bool {
		if s.scale != nil {
			return holds(s.of(q), times(s.scale(q), threshold))
		}
		return holds(s.of(q), threshold)
	})
}

func (s quantity) upTo(most model.Bytes) condition {
	return s.compared("up to", most, func(size, limit model.Bytes) bool { return size <= limit })
}

func (s quantity) under(bound model.Bytes) condition {
	return s.compared("under", bound, func(size, limit model.Bytes) bool { return size < limit })
}

func (s quantity) atLeast(least model.Bytes) condition {
	return s.compared("at least", least, func(size, limit model.Bytes) bool { return size >= limit })
}

func (s quantity) above(bound model.Bytes) condition {
	return s.compared("above", bound, func(size, limit model.Bytes) bool { return size > limit })
}

// withinBuffers compares the call with a multiple of the staging buffer.
func withinBuffers(multiple float64) condition {
	words := "within the buffer"
	if multiple != 1 {
		words = fmt.Sprintf("within %g x the buffer", multiple)
	}
	return is(words, func(q *query) bool { return float64(q.bytes) <= multiple*float64(q.buffSize) })
}

var exceedsBuffer = is("larger than the buffer", func(q *query) bool { return q.bytes > q.buffSize })
