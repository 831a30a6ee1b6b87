# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv", "a2-profiler-eight-ranks.csv", "moe-a2-deepep.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.674201, uncertainty: 0.00879}
  hccs.handshake: {value: 1.86124 us, uncertainty: 0.203}
  fork: {value: 0.771863 us, uncertainty: 0.085}
  several_peers: {value: 0.11705, uncertainty: 0.213}
  unaligned_copy: {value: 0.236198, uncertainty: 0.0775}
  unaligned_mesh: {value: 0.380244, uncertainty: 0.0921}
  reduce_beat_link: {value: 0.217423 GB/s, uncertainty: 0.0183}
  reduce_beat_inflow: {value: 0.796084 GB/s, uncertainty: 0.0187}
  reduce_near_line: {value: 0.498527, uncertainty: 0.0926}
  host_launch: {value: 11.488 us, uncertainty: 0.133}
  host_period: {value: 45.1583 us, uncertainty: 0.0101}
  host_task: {value: 0.236567 us, uncertainty: 0.213}
  host_stream: {value: 14.8005 us, uncertainty: 0.0673}
  host_alltoall: {value: 0.707552 us, uncertainty: 0.0463}
  moe_dispatch_rate: {value: 147.126 GB/s, uncertainty: 0.0798}
  moe_combine_rate: {value: 178.206 GB/s, uncertainty: 0.0995}
  moe_relay: {value: 201.911 us, uncertainty: 0.253}
  moe_relay_rate: {value: 143.604 GB/s, uncertainty: 0.221}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.186, large: 0.0661}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 127
    spread: {small: 0.168, large: 0.0501}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 262144
    points: 26
    spread: {small: 0.341, large: 0.0661}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.189, large: 0.0938}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.176, large: 0.0749}
  - op: broadcast
    executor: "BroadCastMeshExecutor"
    levels: []
    links: [hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 32800
    points: 1
    spread: {small: 0.112, large: 0.0661}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.186, large: 0.0238}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0654, large: 0.025}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.169, large: 0.12}
kernels:
  - kernel: "MoE low-latency combine"
    links: [hccs, roce]
    fewest_ranks: 8
    most_ranks: 16
    smallest_bytes: 29360128
    largest_bytes: 29360128
    points: 2
    spread: 0.145
  - kernel: "MoE low-latency dispatch"
    links: [hccs, roce]
    fewest_ranks: 8
    most_ranks: 16
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 2
    spread: 0.119
  - kernel: "MoE low-latency layered combine"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 29360128
    largest_bytes: 29360128
    points: 1
    spread: 0.169
  - kernel: "MoE low-latency layered dispatch"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 1
    spread: 0.143
  - kernel: "MoE normal combine"
    links: [hccs]
    fewest_ranks: 8
    most_ranks: 8
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.146
  - kernel: "MoE normal dispatch"
    links: [hccs]
    fewest_ranks: 8
    most_ranks: 8
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.101
  - kernel: "MoE normal layered combine"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.142
  - kernel: "MoE normal layered dispatch"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.0921
