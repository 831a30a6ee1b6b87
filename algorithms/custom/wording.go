package custom

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// frame is what a printed number is counted from. In the right one, the flows of all the ranks read the same.
type frame uint8

const (
	fromSender frame = iota
	fromReceiver
	fromPair     // an alltoall's slice, from that of the sender for the receiver
	bitsOfSender // the sender's number with some bits flipped
	fromZero
)

// wording writes the flows of one transfer.
type wording struct {
	instance
	flows  []flow
	drifts []int // by flow, how far its slices move with each turn
	turn   int
}

func (w wording) measureDrifts(first, second []flow) {
	for i := range w.drifts {
		if first[i].chunks != nil && second[i].chunks != nil {
			w.drifts[i] = nearest(second[i].chunks[0].Slot-first[i].chunks[0].Slot, w.slices())
		}
	}
}

// nearest is the number closest to zero that equals the given one modulo count.
func nearest(number, count int) int {
	if number = wrap(number, count); 2*number > count {
		return number - count
	}
	return number
}

// shortest tries the frames, and keeps the first that needs the fewest lines.
func (w wording) shortest() string {
	sliceFrames := []frame{fromSender, fromReceiver, bitsOfSender, fromZero}
	if w.op == model.AllToAll {
		sliceFrames = []frame{fromPair, fromZero}
	}
	var best []string
	for _, to := range []frame{fromSender, bitsOfSender, fromZero} {
		for _, slice := range sliceFrames {
			if len(best) == 1 {
				break
			}
			if lines := w.lines(to, slice); best == nil || len(lines) < len(best) {
				best = lines
			}
		}
	}
	return "\n      - " + strings.Join(best, "\n      - ")
}

// lines has one for each set of senders that send the same to the same receivers.
func (w wording) lines(to, slice frame) (lines []string) {
	type sending struct {
		from    int32
		carried string
	}
	var sendings []sending
	receivers := map[sending][]int{}
	for i, f := range w.flows {
		s := sending{f.from, w.carried(f, w.drifts[i], slice)}
		if receivers[s] == nil {
			sendings = append(sendings, s)
		}
		receivers[s] = append(receivers[s], to.offset(int(f.to), f, w.ranks, w.ranks))
	}
	senders := map[string][]int{}
	for _, s := range sendings {
		line := s.carried
		if w.flows[0].kind != localCopy {
			line = "to: " + asValue(to.items(receivers[s], 0, w.ranks)) + line
		}
		if senders[line] == nil {
			lines = append(lines, line)
		}
		senders[line] = append(senders[line], int(s.from))
	}
	for i, line := range lines {
		if len(senders[line]) < w.ranks {
			line = "from: " + asValue(fromZero.items(senders[line], 0, w.ranks)) + ", " + line
		}
		lines[i] = "{" + line + "}"
	}
	return lines
}

// carried is a flow's keys other than its ends.
func (w wording) carried(f flow, drift int, in frame) string {
	switch f.kind {
	case handshake:
		return ""
	case localCopy:
		return "copy: " + fraction(f.size)
	default:
	}
	if in == bitsOfSender {
		drift = 0
	}
	items := []string{}
	for rest := f.chunks; len(rest) > 0; {
		part := rest[0]
		var offsets []int
		for ; len(rest) > 0 && samePart(rest[0], part); rest = rest[1:] {
			offsets = append(offsets, in.offset(wrap(rest[0].Slot-drift*w.turn, w.slices()), f, w.ranks, w.slices()))
		}
		if in == bitsOfSender {
			slices.Sort(offsets)
		}
		for _, item := range in.items(offsets, drift, w.slices()) {
			if !samePart(part, schedule.Whole(0)) {
				item = fmt.Sprintf("part(%s, %s, %s)", item, fraction(part.From), fraction(part.To))
			}
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		items = append(items, "run(0, 0)")
	}
	text := ", slices: " + asValue(items)
	if f.kind == add {
		text += ", reduce: true"
	}
	if f.size > sizeOf(f.chunks)+1e-9 {
		text += ", size: " + fraction(f.size)
	}
	return text
}

func samePart(a, b schedule.Chunk) bool { return math.Abs(a.From-b.From)+math.Abs(a.To-b.To) < 1e-12 }

// offset is a number's place in the frame, among count numbers.
func (in frame) offset(number int, f flow, ranks, count int) int {
	switch in {
	case fromSender:
		return nearest(number-int(f.from), count)
	case fromReceiver:
		return nearest(number-int(f.to), count)
	case fromPair:
		return nearest(number-int(f.from)*ranks-int(f.to), count)
	case bitsOfSender:
		return number ^ int(f.from)
	default:
		return number
	}
}

// items writes offsets, with three or more at equal distances as a run.
func (in frame) items(offsets []int, drift, count int) (items []string) {
	origin := term{1, [...]string{fromSender: "r", fromReceiver: "to", fromPair: "r*n + to", fromZero: ""}[in]}
	if in == fromZero {
		origin = term{}
	}
	for len(offsets) > 0 {
		length, stride := 1, 0
		if len(offsets) > 1 {
			stride = nearest(offsets[1]-offsets[0], count)
		}
		for length < min(len(offsets), count) && nearest(offsets[length]-offsets[length-1], count) == stride {
			length++
		}
		switch first := sum(origin, term{drift, "k"}, term{offsets[0], ""}); {
		case in == bitsOfSender:
			items, length = append(items, strings.TrimSuffix(fmt.Sprint("r ^ ", offsets[0]), " ^ 0")), 1
		case length < 3:
			items, length = append(items, first), 1
		case stride == 1:
			items = append(items, fmt.Sprintf("run(%s, %d)", first, length))
		default:
			items = append(items, fmt.Sprintf("run(%s, %d, %d)", first, length, stride))
		}
		offsets = offsets[length:]
	}
	return items
}

// asValue quotes a list, so that its commas do not end the key that holds it.
func asValue(items []string) string {
	if text := strings.Join(items, ", "); strings.Contains(text, ",") {
		return `"` + text + `"`
	}
	return items[0]
}

// fraction writes a number as a ratio of whole ones, if it is one with a small denominator.
func fraction(number float64) string {
	for denominator := 1.0; denominator <= 4*MostPrinted; denominator++ {
		if numerator := math.Round(number * denominator); math.Abs(number-numerator/denominator) < 1e-12 {
			return strings.TrimSuffix(fmt.Sprintf("%d/%d", int(numerator), int(denominator)), "/1")
		}
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
