# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a100"
sources: ["a100-single-node.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  nvlink.efficiency: {value: 0.580935, uncertainty: 0.0275}
  nvlink.latency: {value: 0.753883 us, uncertainty: 0.121}
  ll.start: {value: 9.30914 us, uncertainty: 0.0424}
  ll.channel_rate: {value: 6.61414 GB/s, uncertainty: 0.21}
  ll128.start: {value: 16.5384 us, uncertainty: 0.25}
  simple.start: {value: 6.60689 us, uncertainty: 0.215}
  simple.local_hop: {value: 9.41537, uncertainty: 0.217}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.184, large: 0.197}
covered:
  - op: allreduce
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 36
    spread: {small: 0.105, large: 0.197}
  - op: allreduce
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 16777216
    points: 5
    spread: {small: 0.12, large: 0.108}
  - op: allreduce
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 22
    spread: {small: 0.283, large: 0.218}
  - op: allgather
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 37
    spread: {small: 0.145, large: 0.197}
  - op: allgather
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.114, large: 0.197}
  - op: allgather
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 24
    spread: {small: 0.345, large: 0.204}
  - op: reducescatter
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 37
    spread: {small: 0.112, large: 0.197}
  - op: reducescatter
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.148, large: 0.197}
  - op: reducescatter
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 24
    spread: {small: 0.322, large: 0.195}
  - op: alltoall
    executor: "SendRecv/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 63
    spread: {small: 0.276, large: 0.167}
