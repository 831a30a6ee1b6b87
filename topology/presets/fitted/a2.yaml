# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.68499, uncertainty: 0.0125}
  hccs.handshake: {value: 5.92168 us, uncertainty: 0.102}
  fork: {value: 0.687488 us, uncertainty: 0.148}
  several_peers: {value: 0.0866461, uncertainty: 0.209}
  unaligned_copy: {value: 0.185062, uncertainty: 0.122}
  unaligned_mesh: {value: 0.507733, uncertainty: 0.0717}
  reduce_beat_link: {value: 0.232785 GB/s, uncertainty: 0.0232}
  reduce_beat_inflow: {value: 0.798191 GB/s, uncertainty: 0.0248}
  host_launch: {value: 9.5881 us, uncertainty: 0.268}
  host_period: {value: 44.2873 us, uncertainty: 0.0167}
  host_task: {value: 1.02297 us, uncertainty: 0.0626}
  host_stream: {value: 2.53784 us, uncertainty: 0.393}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.197, large: 0.0848}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 126
    spread: {small: 0.349, large: 0.0526}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 262144
    points: 24
    spread: {small: 0.306, large: 0.0848}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.189, large: 0.0829}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.179, large: 0.142}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.197, large: 0.0646}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0976, large: 0.0536}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.189, large: 0.13}
