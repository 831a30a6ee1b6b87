package profile

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"hcclsim/model"
)

// eachEntry walks the levels that communication.json and its matrix share: steps, collective or p2p, and then entries
// named <what>@<hash>. visit must read or skip the entry.
func eachEntry(r *eventReader, step func(number string), visit func(what []byte, hash uint64) error) error {
	var name []byte
	return r.object(func(key []byte) error {
		number, isStep := bytes.CutPrefix(key, []byte("step"))
		if !isStep {
			return errShape
		}
		if len(number) > 0 {
			step(string(number))
		}
		return r.object(func([]byte) error {
			return r.object(func(key []byte) error {
				name = append(name[:0], key...)
				what, group, _ := bytes.Cut(name, []byte("@"))
				hash, _ := strconv.ParseUint(string(group), 10, 64) // 0 if there is none
				if err := visit(what, hash); err != nil {
					return err
				}
				r.counted()
				return nil
			})
		})
	})
}

// fromMegabytes reads a transit size, and gives 0 for one that is missing or absurd.
func fromMegabytes(size float64) model.Bytes {
	if size > 0 && size < 1e9 {
		return model.Bytes(math.Round(size * 1e6))
	}
	return 0
}

// readCommunication reads communication.json, which has link bytes in place of counts.
func readCommunication(ctx context.Context, into *recording) error {
	type identity struct {
		hash   uint64
		digits int
	}
	streams := map[identity]*stream{}
	return streamJSON(ctx, into.path, "a table of steps and their calls", func(r *eventReader) error {
		return eachEntry(r, func(number string) { into.addStep(number, 0) }, func(what []byte, hash uint64) error {
			name, ok := parseCallName(what)
			if !ok {
				if isCall(what) {
					into.obscure++
				}
				return r.SkipValue()
			}
			call, err := readEntry(r)
			if err != nil {
				return err
			}
			s := streams[identity{hash, name.digits}]
			if s == nil {
				if s, err = into.newStream(name.digits, false); err != nil {
					return err
				}
				s.hash, streams[identity{hash, name.digits}] = hash, s
			}
			// The profiler of 2023, whose names have no iteration, left out the transfers that reduce.
			if !name.iterated && bytes.Contains(bytes.ToLower(name.word), []byte("reduce")) {
				call.amount = 0
			}
			return s.add(name, nil, nil, call)
		})
	})
}

func readEntry(r *eventReader) (record, error) {
	var start, megabytes float64
	elapsed := math.NaN()
	times := func(key []byte) error {
		switch string(key) {
		case "Start Timestamp(us)":
			return r.number(&start)
		case "Elapse Time(ms)":
			return r.number(&elapsed)
		}
		return r.skip()
	}
	// SDMA is the sum of HCCS, PCIE and SIO.
	links := func(key []byte) error {
		if string(key) != "RDMA" && string(key) != "SDMA" {
			return r.skip()
		}
		return r.object(func(key []byte) error {
			if string(key) != "Transit Size(MB)" {
				return r.skip()
			}
			var size float64
			err := r.number(&size)
			megabytes += size
			return err
		})
	}
	err := r.object(func(key []byte) error {
		switch string(key) {
		case "Communication Time Info":
			return r.object(times)
		case "Communication Bandwidth Info":
			return r.object(links)
		}
		return r.skip()
	})
	return record{start: model.Time(start), duration: model.Time(elapsed * 1000), amount: int64(fromMegabytes(megabytes))}, err
}

// matrixGroup is what communication_matrix.json says of one group.
type matrixGroup struct {
	wiring
	peers map[int32]int // by sequence; only the layout of 2023 has single calls
}

// readMatrix gives a recording's streams their links, and their hashes where three digits suffice to tell them apart.
// A damaged matrix gives nothing, since its totals would be short.
func readMatrix(ctx context.Context, path string, into *recording) error {
	groups := map[uint64]*matrixGroup{}
	err := streamJSON(ctx, path, "a table of steps and their links", func(r *eventReader) error {
		return eachEntry(r, func(string) {}, func(what []byte, hash uint64) error {
			name, single := parseCallName(what)
			if hash == 0 || !single && !bytes.HasSuffix(what, []byte("-total")) {
				return r.skip()
			}
			if groups[hash] == nil {
				groups[hash] = &matrixGroup{peers: map[int32]int{}}
			}
			peer, err := groups[hash].readLinks(r)
			if single {
				groups[hash].peers[int32(name.sequence)] = peer
			}
			return err
		})
	})
	if err == nil {
		attachMatrix(groups, into.streams)
	}
	return err
}

// readLinks adds an entry's links. It returns the entry's peer, if it has just one.
func (g *matrixGroup) readLinks(r *eventReader) (peer int, err error) {
	var peers []int
	var transport []byte
	err = r.object(func(key []byte) error {
		from, to, _ := bytes.Cut(key, []byte("-"))
		link := Link{From: natural(from, mostRanks-1), To: natural(to, mostRanks-1)}
		var megabytes, milliseconds float64
		transport = transport[:0]
		err := r.object(func(key []byte) error {
			switch string(key) {
			case "Transport Type":
				return r.text(&transport)
			case "Transit Size(MB)":
				return r.number(&megabytes)
			case "Transit Time(ms)":
				return r.number(&milliseconds)
			}
			return r.skip()
		})
		if link.From != unknown && link.To != unknown {
			link.Kind, link.Bytes, link.Time = linkKind(transport), fromMegabytes(megabytes), model.Time(milliseconds*1000)
			if g.addLink(link); link.From != link.To {
				peers = append(peers, link.To)
			}
		}
		return err
	})
	if len(peers) != 1 {
		return unknown, err
	}
	return peers[0], err
}

func attachMatrix(groups map[uint64]*matrixGroup, streams []*stream) {
	hashes, sharing := map[int][]uint64{}, map[int]int{}
	for hash := range groups {
		hashes[digitsOf(hash)] = append(hashes[digitsOf(hash)], hash)
	}
	for _, s := range streams {
		sharing[s.digits]++
	}
	for _, s := range streams {
		if len(hashes[s.digits]) == 1 && sharing[s.digits] == 1 {
			s.hash = cmp.Or(s.hash, hashes[s.digits][0])
		}
		g := groups[s.hash]
		if g == nil {
			continue
		}
		for at := range s.links { // the tasks' peers stay, and their loads give way
			s.links[at] = load{}
		}
		s.merge(g.wiring)
		for sequence, peer := range g.peers {
			if i, found := slices.BinarySearchFunc(s.calls, sequence, func(r record, n int32) int { return cmp.Compare(r.sequence, n) }); found {
				s.calls[i].setPeer(peer)
			}
		}
	}
}
