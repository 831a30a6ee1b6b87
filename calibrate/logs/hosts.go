package logs

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"hcclsim/internal/lazyregexp"
	"hcclsim/internal/lists"
)

// Hosts says on which hosts the runs of a log were made.
type Hosts []hostSpan

// hostSpan holds from its line to the next span's.
type hostSpan struct {
	line  int
	names []string
}

var (
	// launcherWords ends before the benchmark, whose own -w counts warm-up calls.
	launcherWords = lazyregexp.New(`\b(?:mpirun|mpiexec|srun)\b(.*?)\S*_(?:test|perf)(?:_mpi)?(?:\s|$)`)
	hostFlag      = lazyregexp.New(`\s(?:-H|--?hosts?|-w|--nodelist)[ =]+["']?([^\s"']+)`)
	hostItem      = lazyregexp.New(`^(\w[\w.-]*)?(?:\[([\d,-]+)\]([\w.-]*))?(?::\d+)?(?:,|$)`)
)

// FindHosts takes the hosts from launchers' command lines, and from the device lines of nccl-tests, which outrank them.
func FindHosts(text []byte) (hosts Hosts) {
	var listed map[string]bool // the ranks whose device lines the last span has
	for number, line := range lines(text) {
		if rank := rankLine.FindStringSubmatch(line); rank != nil {
			if listed == nil || listed[rank[1]] {
				hosts, listed = append(hosts, hostSpan{line: number}), map[string]bool{}
			}
			last := &hosts[len(hosts)-1]
			last.names, listed[rank[1]] = lists.AppendNew(last.names, rank[3]), true
		} else if launcher := launcherWords.FindStringSubmatch(line); launcher != nil {
			span := hostSpan{line: number}
			if flag := hostFlag.FindStringSubmatch(launcher[1]); flag != nil {
				span.names = ExpandHosts(flag[1])
			}
			hosts, listed = append(hosts, span), nil
		}
	}
	return hosts
}

// At names the hosts of the run that printed a line. It is nil if they are not known.
func (h Hosts) At(line int) []string {
	after := sort.Search(len(h), func(i int) bool { return h[i].line > line })
	if after == 0 || slices.Contains(h[after-1].names, "localhost") { // which is another host in each log
		return nil
	}
	return h[after-1].names
}

const mostHosts = 1 << 14

// ExpandHosts reads a launcher's list, such as "a:8,b:8" or Slurm's "node[01-03,7]". It is nil for anything else.
func ExpandHosts(list string) (names []string) {
	seen := map[string]bool{}
	for list != "" {
		item := hostItem.FindStringSubmatch(list)
		if item == nil || item[1] == "" {
			return nil
		}
		numbers := expandRanges(item[2])
		if numbers == nil || len(names)+len(numbers) > mostHosts {
			return nil
		}
		for _, number := range numbers {
			if name := item[1] + number + item[3]; !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
		list = list[len(item[0]):]
	}
	return names
}

// expandRanges keeps leading zeros. With no ranges it gives one empty number, and with faulty ones none.
func expandRanges(ranges string) (numbers []string) {
	if ranges == "" {
		return []string{""}
	}
	for one := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(one, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 31)
		last, lastErr := strconv.ParseUint(to, 10, 31)
		if firstErr != nil || lastErr != nil || last < first || uint64(len(numbers))+last-first > mostHosts {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers
}
