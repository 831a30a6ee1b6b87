# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv", "moe-a2-deepep.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.689859, uncertainty: 0.0125}
  hccs.latency: {value: 2.19743 us, uncertainty: 0.175}
  fork: {value: 0.705625 us, uncertainty: 0.144}
  several_peers: {value: 0.102153, uncertainty: 0.173}
  unaligned_copy: {value: 0.192541, uncertainty: 0.116}
  unaligned_mesh: {value: 0.42925, uncertainty: 0.0797}
  reduce_beat_link: {value: 0.233036 GB/s, uncertainty: 0.0228}
  reduce_beat_inflow: {value: 0.798922 GB/s, uncertainty: 0.0243}
  host_launch: {value: 10.8222 us, uncertainty: 0.291}
  host_period: {value: 45.0455 us, uncertainty: 0.0141}
  host_task: {value: 0.250202 us, uncertainty: 0.245}
  host_stream: {value: 14.6251 us, uncertainty: 0.0852}
  host_alltoall: {value: 0.697856 us, uncertainty: 0.0608}
  moe_dispatch_rate: {value: 144.368 GB/s, uncertainty: 0.104}
  moe_combine_rate: {value: 169.798 GB/s, uncertainty: 0.126}
  moe_relay: {value: 192.447 us, uncertainty: 0.32}
  moe_relay_rate: {value: 141.058 GB/s, uncertainty: 0.272}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.185, large: 0.0777}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 126
    spread: {small: 0.155, large: 0.0556}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 262144
    points: 24
    spread: {small: 0.279, large: 0.0777}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.178, large: 0.0808}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.182, large: 0.141}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.185, large: 0.0221}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0692, large: 0.0167}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.147, large: 0.0737}
kernels:
  - kernel: "MoE low-latency combine"
    links: [hccs, roce]
    fewest_ranks: 8
    most_ranks: 16
    smallest_bytes: 29360128
    largest_bytes: 29360128
    points: 2
    spread: 0.142
  - kernel: "MoE low-latency dispatch"
    links: [hccs, roce]
    fewest_ranks: 8
    most_ranks: 16
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 2
    spread: 0.116
  - kernel: "MoE low-latency layered combine"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 29360128
    largest_bytes: 29360128
    points: 1
    spread: 0.166
  - kernel: "MoE low-latency layered dispatch"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 1
    spread: 0.14
  - kernel: "MoE normal combine"
    links: [hccs]
    fewest_ranks: 8
    most_ranks: 8
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.142
  - kernel: "MoE normal dispatch"
    links: [hccs]
    fewest_ranks: 8
    most_ranks: 8
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.105
  - kernel: "MoE normal layered combine"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.143
  - kernel: "MoE normal layered dispatch"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.0928
