# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a100"
sources: ["a100-single-node.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  nvlink.efficiency: {value: 0.577404, uncertainty: 0.0277}
  nvlink.latency: {value: 0.752003 us, uncertainty: 0.121}
  ll.start: {value: 9.30875 us, uncertainty: 0.0425}
  ll.channel_rate: {value: 6.59025 GB/s, uncertainty: 0.21}
  ll128.start: {value: 16.4011 us, uncertainty: 0.252}
  simple.start: {value: 6.68362 us, uncertainty: 0.213}
  simple.local_hop: {value: 9.31517, uncertainty: 0.22}
# A time that is mostly set by other costs than these counts as assumed.
tested: [nvlink.efficiency, nvlink.latency, ll.start, ll.channel_rate, ll128.start, ll128.local_hop, simple.start, simple.local_hop]
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.18, large: 0.199}
covered:
  - op: allreduce
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 36
    spread: {small: 0.105, large: 0.199}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 512, to_bytes: 524288}
      - {ranks: 4, links: [nvlink], from_bytes: 512, to_bytes: 1048576}
      - {ranks: 8, links: [nvlink], from_bytes: 512, to_bytes: 2097152}
  - op: allreduce
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 16777216
    points: 5
    spread: {small: 0.119, large: 0.117}
    sweeps:
      - {ranks: 4, links: [nvlink], from_bytes: 2097152, to_bytes: 4194304}
      - {ranks: 8, links: [nvlink], from_bytes: 4194304, to_bytes: 16777216}
  - op: allreduce
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 22
    spread: {small: 0.281, large: 0.224}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 1048576, to_bytes: 536870912}
      - {ranks: 4, links: [nvlink], from_bytes: 8388608, to_bytes: 536870912}
      - {ranks: 8, links: [nvlink], from_bytes: 33554432, to_bytes: 536870912}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 1048576, to_bytes: 2097152, ratio: 1.51}
      - {ranks: 8, timing: queued, from_bytes: 67108864, to_bytes: 536870912, ratio: 0.762}
  - op: allgather
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 37
    spread: {small: 0.144, large: 0.199}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 512, to_bytes: 1048576}
      - {ranks: 4, links: [nvlink], from_bytes: 512, to_bytes: 1048576}
      - {ranks: 8, links: [nvlink], from_bytes: 512, to_bytes: 2097152}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 65536, to_bytes: 1048576, ratio: 1.21}
  - op: allgather
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.111, large: 0.199}
    sweeps:
      - {ranks: 8, links: [nvlink], from_bytes: 4194304, to_bytes: 8388608}
  - op: allgather
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 24
    spread: {small: 0.34, large: 0.203}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 2097152, to_bytes: 536870912}
      - {ranks: 4, links: [nvlink], from_bytes: 2097152, to_bytes: 536870912}
      - {ranks: 8, links: [nvlink], from_bytes: 16777216, to_bytes: 536870912}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 2097152, to_bytes: 134217728, ratio: 1.66}
  - op: reducescatter
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 37
    spread: {small: 0.111, large: 0.199}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 512, to_bytes: 1048576}
      - {ranks: 4, links: [nvlink], from_bytes: 512, to_bytes: 1048576}
      - {ranks: 8, links: [nvlink], from_bytes: 512, to_bytes: 2097152}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 524288, to_bytes: 1048576, ratio: 1.2}
  - op: reducescatter
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.145, large: 0.199}
    sweeps:
      - {ranks: 8, links: [nvlink], from_bytes: 4194304, to_bytes: 8388608}
  - op: reducescatter
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 24
    spread: {small: 0.318, large: 0.198}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 2097152, to_bytes: 536870912}
      - {ranks: 4, links: [nvlink], from_bytes: 2097152, to_bytes: 536870912}
      - {ranks: 8, links: [nvlink], from_bytes: 16777216, to_bytes: 536870912}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 2097152, to_bytes: 16777216, ratio: 1.66}
      - {ranks: 8, timing: queued, from_bytes: 268435456, to_bytes: 536870912, ratio: 0.801}
  - op: alltoall
    executor: "SendRecv/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 63
    spread: {small: 0.274, large: 0.168}
    sweeps:
      - {ranks: 2, links: [nvlink], from_bytes: 512, to_bytes: 536870912}
      - {ranks: 4, links: [nvlink], from_bytes: 512, to_bytes: 536870912}
      - {ranks: 8, links: [nvlink], from_bytes: 512, to_bytes: 536870912}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 512, to_bytes: 1024, ratio: 0.753}
      - {ranks: 2, timing: queued, from_bytes: 1048576, to_bytes: 33554432, ratio: 1.47}
      - {ranks: 4, timing: queued, from_bytes: 1048576, to_bytes: 2097152, ratio: 1.48}
      - {ranks: 8, timing: queued, from_bytes: 2097152, to_bytes: 4194304, ratio: 1.68}
