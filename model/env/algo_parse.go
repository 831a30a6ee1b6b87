package env

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
)

var levelNames = []string{"level0", "level1", "level2", "level3"}

// opKeys are the names before a clause's equals sign: those of keyedOps, then two that choose nothing.
func opKeys() []string {
	keys := make([]string, 0, len(keyedOps)+2)
	for _, op := range keyedOps {
		keys = append(keys, op.String())
	}
	return append(keys, "send", "receive")
}

func readAlgo(r *reading, value string) *refusal {
	if ascend950.has(r.Product) {
		return readAlgo950(r, value)
	}
	algo, err := parseAlgo(r, value)
	if err == nil {
		r.Algo, r.algoIgnored = algo, algo.obeyed().choosesNothing() && r.hasFindings()
		return nil
	}
	mended := mendAlgo(value)
	if _, still := parseAlgo(&reading{}, mended); still == nil && mended != "" {
		err.value = mended
	}
	return err
}

func parseAlgo(r *reading, value string) (Algo, *refusal) {
	var algo Algo
	value = withoutSpaces(value)
	if value == "" {
		return algo, nil
	}
	clauses := strings.Split(value, "/")
	if slices.Contains(clauses, "") {
		return algo, refuse(`a "/" has no clause beside it`, "remove it")
	}
	if len(clauses) == 1 && !strings.Contains(value, "=") {
		levels, err := parseLevels(r, value)
		return Global(levels), err
	}
	var seen []string
	for _, clause := range clauses {
		op, levels, err := parseOpClause(r, clause)
		if err != nil {
			return Algo{}, err
		}
		if slices.Contains(seen, op) {
			r.note("%s is named twice, and its last clause replaces the others", op)
		}
		seen = append(seen, op)
		if key := slices.Index(opKeys(), op); key < len(keyedOps) {
			algo.perOp[key] = levels
		} else {
			r.note("%s has no algorithms to choose from", op)
		}
	}
	return algo, nil
}

func parseOpClause(r *reading, clause string) (string, Levels, *refusal) {
	const nameEach = "name each op that should not stay automatic, as in allreduce=level0:NA;level1:ring"
	op, text, found := strings.Cut(clause, "=")
	switch {
	case !found:
		return "", Levels{}, refuse(fmt.Sprintf("the clause %q names no op, so it must stand alone", clause), nameEach)
	case op == "others":
		return "", Levels{}, refuse(`HCCL refuses the key "others"`, nameEach)
	case op == "allgatherv" || op == "reducescatterv":
		return "", Levels{}, refuse(op+" cannot be named", "use one clause for all ops, as in level0:NA;level1:ring")
	case !slices.Contains(opKeys(), op):
		return "", Levels{}, unknown("op", op, opKeys())
	}
	levels, err := parseLevels(r, text)
	if err == nil && levels.Level0 == Null {
		err = refuse("level0:null is refused in a clause for one op", "write level0:NA")
	}
	return op, levels, err
}

func parseLevels(r *reading, text string) (Levels, *refusal) {
	var chosen [4]Algorithm
	var written [4]bool
	for item := range strings.SplitSeq(text, ";") {
		levelName, name, found := strings.Cut(item, ":")
		level, algorithm := slices.Index(levelNames, levelName), slices.Index(algorithmNames, name)
		switch {
		case item == "" && text != "":
			return Levels{}, refuse(`a stray ";" leaves an empty item`, "remove it")
		case !found:
			return Levels{}, refuse(fmt.Sprintf("%q is not LEVEL:NAME", item), "write it like level0:NA;level1:ring")
		case level < 0:
			return Levels{}, unknown("level", levelName, levelNames)
		case algorithm < 0:
			return Levels{}, unknown("algorithm", name, algorithmNames)
		case written[level]:
			return Levels{}, refuse(levelName+" is given twice in one clause", "keep one")
		}
		chosen[level], written[level] = Algorithm(algorithm), true
	}
	if chosen[0] != Auto && chosen[0] != Null {
		r.note("HCCL picks the algorithm within a server itself, and drops level0:%s", chosen[0])
	}
	if chosen[3] != Auto {
		r.note("level3 does not change a prediction")
	}
	return Levels{Level0NA: written[0] && chosen[0] == Auto, Level0: chosen[0], Level1: chosen[1], Level2: chosen[2]}, nil
}

// mendAlgo undoes the usual mistakes: case, other names for a thing, stray separators and a bare algorithm.
// The result need not parse.
func mendAlgo(value string) string {
	var clauses []string
	for _, clause := range fields(strings.Trim(withoutSpaces(value), `"'`), "/") {
		prefix := ""
		if op, rest, found := strings.Cut(clause, "="); found {
			prefix, clause = respell(op, opKeys())+"=", rest
		}
		var items []string
		for _, item := range fields(clause, ";,") {
			if level, name, found := strings.Cut(item, ":"); found {
				item = respell(level, levelNames) + ":" + respell(name, algorithmNames)
			} else {
				item = "level0:NA;level1:" + respell(item, algorithmNames)
			}
			if prefix != "" && item == "level0:null" {
				item = "level0:NA"
			}
			items = lists.AppendNew(items, item)
		}
		clauses = append(clauses, prefix+strings.Join(items, ";"))
	}
	return strings.Join(clauses, "/")
}
