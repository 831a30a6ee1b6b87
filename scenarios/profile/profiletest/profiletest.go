// Package profiletest writes a made-up run as the files that the Ascend profiler would leave, for tests and examples.
package profiletest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

// Format is the file that holds a rank's calls. Its value is the file's name, but for the rank in a database's.
type Format string

// The formats. Communication has link bytes in place of sizes, and no step times.
const (
	Trace         Format = "trace_view.json"
	Database      Format = "ascend_pytorch_profiler.db"
	Communication Format = "communication.json"
)

// Options say how a run is written. The zero value gives traces with metadata.
type Options struct {
	Format     Format
	NoMetadata bool
	// Clock gives how far a rank's clock is ahead. It may be nil.
	Clock func(rank int) model.Time
}

// epoch is when every run starts.
const epoch model.Time = 1.7e15

// Folder is the name of a rank's folder.
func Folder(run profile.Run, rank int) string {
	if host := run.Ranks[rank].Host; host != "" {
		return fmt.Sprintf("%s_%d_20231114221320000_ascend_pt", host, 1000+rank)
	}
	return fmt.Sprintf("rank%d_ascend_pt", rank)
}

// File is the path of a rank's calls, below the folder of the run.
func File(run profile.Run, rank int, format Format) string {
	name := strings.Replace(string(cmp.Or(format, Trace)), ".db", fmt.Sprintf("_%d.db", rank), 1)
	return filepath.Join(Folder(run, rank), "ASCEND_PROFILER_OUTPUT", name)
}

// Write makes a folder in dir for each rank that is Profiled. A group without a name gets one. Of the two spans of
// a sendrecv, the first is the send.
func Write(dir string, run profile.Run, options Options) error {
	views := make([]view, len(run.Ranks))
	for i, g := range run.Groups {
		g.Name = cmp.Or(g.Name, fmt.Sprint("group_name_", i))
		for place, rank := range g.Members {
			views[rank].groups = append(views[rank].groups, membership{g, place})
		}
	}
	for rank, v := range views {
		if !run.Ranks[rank].Profiled {
			continue
		}
		v.Rank, v.rank, v.world, v.steps, v.origin = run.Ranks[rank], rank, len(run.Ranks), run.Steps, epoch
		if options.Clock != nil {
			v.origin += options.Clock(rank)
		}
		if err := v.write(filepath.Join(dir, File(run, rank, options.Format)), options); err != nil {
			return err
		}
	}
	return nil
}

// view is a run as one rank sees it.
type view struct {
	profile.Rank
	rank, world, steps int
	origin             model.Time
	groups             []membership
}

type membership struct {
	profile.Group
	place int
}

// op is a call as one rank records it.
type op struct {
	profile.Span
	name, dtype string
	count       model.Bytes
	linkBytes   float64
	peer        int // a place in the group, or -1 for a collective
}

func (m membership) ops() (ops []op) {
	// A rank counts only the calls that it takes part in.
	ownCount := len(m.Members) > 2 && slices.ContainsFunc(m.Calls, func(c profile.Call) bool { return c.Op.Plain() == model.SendRecv })
	digits := profile.GroupHash(m.Name) % 1000
	for _, call := range m.Calls {
		o := op{Span: call.Spans[m.place], count: call.Size / call.DType.Size(), peer: -1, linkBytes: float64(call.Size) * call.Op.BusFactor(len(m.Members))}
		if o.Duration == 0 {
			continue
		}
		if call.Op.Shared() && call.Op != model.AllToAllV && call.Op != model.AllToAllVC {
			o.count /= model.Bytes(len(m.Members))
		}
		word := cmp.Or(words[call.Op], call.Op.String())
		if o.peer = m.peerIn(call); call.Op == model.SendRecv && o.peer >= 0 && o.peer < m.place {
			word = "receive"
		}
		if ownCount {
			call.Sequence = len(ops)
		}
		o.name = fmt.Sprintf("hcom_%s__%03d_%d_1", word, digits, call.Sequence)
		o.dtype = strings.Replace(strings.ToUpper(call.DType.String()), "BF16", "BFP16", 1)
		ops = append(ops, o)
	}
	return ops
}

var words = [model.OpCount]string{
	model.AllReduce: "allReduce", model.AllGather: "allGather", model.ReduceScatter: "reduceScatter", model.SendRecv: "send", model.BatchSendRecv: "batchSendRecv",
}

// peerIn is the other side of a message, or -1 unless there is just one.
func (m membership) peerIn(call profile.Call) int {
	peer := -1
	for place := 0; call.Op.Plain() == model.SendRecv && place < len(call.Spans); place++ {
		if place != m.place && call.Spans[place].Duration > 0 {
			if peer >= 0 {
				return -1
			}
			peer = place
		}
	}
	return peer
}

func (v view) write(path string, options Options) error {
	output := filepath.Dir(path)
	if err := os.MkdirAll(output, 0o750); err != nil {
		return err
	}
	folder := filepath.Dir(output)
	err := errors.Join(writeJSON(filepath.Join(folder, fmt.Sprintf("profiler_info_%d.json", v.rank)), map[string]int{"rank_id": v.rank}),
		v.writeMatrix(filepath.Join(output, "communication_matrix.json")))
	if !options.NoMetadata {
		err = errors.Join(err, v.writeMetadata(filepath.Join(folder, "profiler_metadata.json")))
	}
	switch options.Format {
	case Database:
		return errors.Join(err, v.writeDatabase(path))
	case Communication:
		return errors.Join(err, os.WriteFile(path, v.communication(), 0o600))
	default:
		return errors.Join(err, os.WriteFile(path, v.trace(), 0o600))
	}
}

func writeJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	return errors.Join(err, os.WriteFile(path, text, 0o600))
}

func (v view) writeMetadata(path string) error {
	type group struct {
		Label string `json:"group_name"`
		Place int    `json:"group_rank"`
		Ranks []int  `json:"global_ranks"`
	}
	file := struct {
		Args   map[string]int   `json:"distributed_args"`
		Groups map[string]group `json:"parallel_group_info"`
	}{map[string]int{"rank": v.rank, "world_size": v.world}, map[string]group{}}
	for _, m := range v.groups {
		file.Groups[m.Name] = group{m.Label, m.place, m.Members}
	}
	return writeJSON(path, file)
}

// writeMatrix writes nothing if the rank has no links.
func (v view) writeMatrix(path string) error {
	type link struct {
		Transport    string  `json:"Transport Type"`
		Megabytes    float64 `json:"Transit Size(MB)"`
		Milliseconds float64 `json:"Transit Time(ms)"`
	}
	totals := map[string]map[string]link{}
	for _, m := range v.groups {
		links := map[string]link{}
		for _, l := range m.Links {
			if l.From == v.rank {
				transport := strings.Replace(strings.ToUpper(l.Kind.String()), "ROCE", "RDMA", 1)
				links[fmt.Sprint(m.place, "-", slices.Index(m.Members, l.To))] = link{transport, float64(l.Bytes) / 1e6, float64(l.Time) / 1000}
				totals[fmt.Sprint("allreduce-total@", profile.GroupHash(m.Name))] = links
			}
		}
	}
	if len(totals) == 0 {
		return nil
	}
	return writeJSON(path, map[string]map[string]map[string]map[string]link{"step1": {"collective": totals}})
}
