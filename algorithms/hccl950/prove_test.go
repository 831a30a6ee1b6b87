package hccl950

import (
	"math/rand/v2"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/internal/schedule/verify"
	"hcclsim/model"
	"hcclsim/model/env"
)

var layouts = []string{
	"ranks_per_server: 1", "ranks_per_server: 2", "ranks_per_server: 3", "ranks_per_server: 5", server, "ranks_per_server: 16",
	"servers: 5, ranks_per_server: 1", "servers: 3, ranks_per_server: 2", "servers: 5, ranks_per_server: 3", pod,
	"servers: 2, ranks_per_server: [3, 4]", "superpods: 3, servers_per_superpod: 2, ranks_per_server: 3",
	"superpods: 2, servers_per_superpod: [2, 4], ranks_per_server: 2", "superpods: 2, servers_per_superpod: 1, uboe: true",
	superpods + ", uboe: true",
}

// Every row that every engine offers is proved, in one loop and in several, and together they use every executor and template.
func TestEveryAlgorithmIsProved(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 50))
	usedExecutors, usedTemplates := map[env.Executor]bool{}, map[env.Template]bool{}
	for _, topology := range layouts {
		l := open(topology)
		for _, op := range model.Ops() {
			proved := map[string]bool{}
			for _, items := range []string{"", onAIV, onMS, onSched, "DETERMINISTIC=strict"} {
				for _, dtype := range []model.DType{model.FP16, model.Int64} {
					q := l.ask(randomCall(random, op, dtype, l.ranks), settingsOf(items))
					if op == model.Gather || op.Plain() == model.SendRecv {
						prove(t, topology, q, q.messages().Schedule())
						continue
					}
					options, _ := q.options()
					for _, p := range options {
						if name := p.choice(op).Executor; !proved[name] && (l.ranks < 64 || op.Plain() != model.AllToAll) {
							proved[name], usedExecutors[p.executor] = true, true
							for _, template := range p.templates {
								usedTemplates[template] = true
							}
							loops := q.cut(p)
							prove(t, topology+" "+name, q, q.build(p, loops))
							loops.Limit = loops.Total * 2 / 5
							prove(t, topology+" "+name+" in loops", q, q.build(p, loops))
						}
					}
				}
			}
		}
	}
	if len(usedExecutors) != len(executors) || len(usedTemplates) != len(templates) {
		t.Errorf("proved only %v and %v", usedExecutors, usedTemplates)
	}
}

func TestEverySplitRatioIsProved(t *testing.T) {
	l := open("servers: 3, ranks_per_server: 4")
	for _, ratio := range []string{"0", "0.3", "1"} {
		for op := model.AllReduce; op <= model.Scatter; op++ {
			q := l.ask(model.Call{Op: op, Bytes: 300 * mib, Root: 7}, settingsOf("ALG_MULTIPLE_DIMENSION_SPLIT_RATIO="+ratio))
			p, _ := q.choose()
			if p.executor != env.Parallel {
				t.Fatalf("%s runs %s", op, p.executor)
			}
			prove(t, ratio, q, q.build(p, q.cut(p)))
		}
	}
}

func randomCall(random *rand.Rand, op model.Op, dtype model.DType, ranks int) model.Call {
	call := model.Call{Op: op, DType: dtype, Bytes: 8*kib + model.Bytes(random.IntN(100_000))}
	if op.Rooted() {
		call.Root = random.IntN(ranks)
	}
	if op.TakesCounts() {
		if call.Counts = make([]model.Bytes, ranks); op.Plain() == model.AllToAll {
			call.Counts = make([]model.Bytes, ranks*ranks)
		}
		for i := range call.Counts {
			call.Counts[i] = model.Bytes(random.IntN(4)) * kib
		}
		call.Counts[0] = 4 * kib
	}
	return call
}

func prove(t *testing.T, name string, q *query, steps schedule.Schedule) {
	t.Helper()
	if err := verify.Check(steps, verify.GoalOf(q.call, q.ranks)); err != nil {
		t.Errorf("%s, %s, root %d: %v", name, q.op, q.call.Root, err)
	}
}
