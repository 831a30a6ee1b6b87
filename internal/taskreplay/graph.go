// Package taskreplay times the task lists that HCCL's own executors issued, one task after another. It shares no
// code with the engine, and serves tests as the oracle for schedules. Its times are a yardstick, never a measurement.
package taskreplay

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"hcclsim/model"
)

// Kind is what a task does.
type Kind uint8

// The kinds of task. Those that also reduce take the same time.
const (
	Copy Kind = iota // through the rank's own memory
	Read
	Write
	Post
	Wait
)

// Task is one entry of a stream.
type Task struct {
	Kind Kind
	Peer int
	// Link is Memory within a rank. A flag over SDMA has NoLink, since the lists do not say which link it takes.
	Link      model.Link
	Bytes     model.Bytes
	Alignment model.Bytes // of both offsets, up to 16 KiB
	Signal    int
}

// Stream runs its tasks in order.
type Stream struct {
	Rank  int
	Tasks []Task
}

// Graph is every stream of every rank in one call.
type Graph []Stream

// ReadGraphs reads a task file, whose columns are graph, rank, stream, task, peer, link, bytes, alignment and signal.
func ReadGraphs(file io.Reader) (map[int]Graph, error) {
	rows := csv.NewReader(file)
	rows.FieldsPerRecord, rows.ReuseRecord = 9, true
	if _, err := rows.Read(); err != nil {
		return nil, err
	}
	type streamID struct{ graph, rank, stream int }
	graphs, places := map[int]Graph{}, map[streamID]int{}
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return graphs, nil
		} else if err != nil {
			return nil, err
		}
		number := func(column int) int {
			value, bad := strconv.Atoi(row[column])
			if row[column] != "" && bad != nil {
				err = bad
			}
			return value
		}
		id := streamID{number(0), number(1), number(2)}
		task := Task{Peer: number(4), Bytes: model.Bytes(number(6)), Alignment: model.Bytes(number(7)), Signal: number(8)}
		if err = errors.Join(err, task.name(row[3], row[5])); err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if _, known := places[id]; !known {
			places[id], graphs[id.graph] = len(graphs[id.graph]), append(graphs[id.graph], Stream{Rank: id.rank})
		}
		stream := &graphs[id.graph][places[id]]
		stream.Tasks = append(stream.Tasks, task)
	}
}

func (t *Task) name(kind, link string) (err error) {
	switch kind {
	case "copy", "reduce":
		t.Kind = Copy
	case "read", "read_reduce":
		t.Kind = Read
	case "write", "write_reduce":
		t.Kind = Write
	case "post":
		t.Kind = Post
	case "wait":
		t.Kind = Wait
	default:
		return fmt.Errorf("unknown task %q", kind)
	}
	switch link {
	case "local":
		t.Link = model.Memory
	case "sdma":
		t.Link = model.NoLink
	default:
		t.Link, err = model.ParseLink(link)
	}
	return err
}

// Traffic is the bytes that all the ranks put on each kind of link.
func (g Graph) Traffic() (bytes [model.LinkCount]model.Bytes) {
	for _, stream := range g {
		for _, task := range stream.Tasks {
			bytes[task.Link] += task.Bytes
		}
	}
	return bytes
}

// Busiest is the most tasks, and the most streams, that one rank has.
func (g Graph) Busiest() (mostTasks, mostStreams int) {
	ranks := slices.MaxFunc(g, func(a, b Stream) int { return a.Rank - b.Rank }).Rank + 1
	tasks, streams := make([]int, ranks), make([]int, ranks)
	for _, stream := range g {
		tasks[stream.Rank] += len(stream.Tasks)
		streams[stream.Rank]++
	}
	return slices.Max(tasks), slices.Max(streams)
}
