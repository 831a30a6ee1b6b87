# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a100"
sources: ["a100-single-node.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  nvlink.efficiency: {value: 0.577405, uncertainty: 0.0277}
  nvlink.latency: {value: 0.752003 us, uncertainty: 0.121}
  ll.start: {value: 9.30876 us, uncertainty: 0.0425}
  ll.channel_rate: {value: 6.59025 GB/s, uncertainty: 0.21}
  ll128.start: {value: 16.4012 us, uncertainty: 0.252}
  simple.start: {value: 6.68362 us, uncertainty: 0.213}
  simple.local_hop: {value: 9.31511, uncertainty: 0.22}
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
  - op: allreduce
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 16777216
    points: 5
    spread: {small: 0.119, large: 0.117}
  - op: allreduce
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 22
    spread: {small: 0.281, large: 0.224}
  - op: allgather
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 37
    spread: {small: 0.144, large: 0.199}
  - op: allgather
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.111, large: 0.199}
  - op: allgather
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 24
    spread: {small: 0.34, large: 0.203}
  - op: reducescatter
    executor: "Ring/LL"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 2097152
    points: 37
    spread: {small: 0.111, large: 0.199}
  - op: reducescatter
    executor: "Ring/LL128"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.145, large: 0.199}
  - op: reducescatter
    executor: "Ring/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 24
    spread: {small: 0.318, large: 0.198}
  - op: alltoall
    executor: "SendRecv/Simple"
    levels: []
    links: [nvlink]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 536870912
    points: 63
    spread: {small: 0.274, large: 0.168}
