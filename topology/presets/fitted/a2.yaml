# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.689819, uncertainty: 0.0123}
  hccs.latency: {value: 2.19158 us, uncertainty: 0.176}
  fork: {value: 0.707699 us, uncertainty: 0.136}
  several_peers: {value: 0.101981, uncertainty: 0.172}
  unaligned_copy: {value: 0.192574, uncertainty: 0.114}
  unaligned_mesh: {value: 0.429288, uncertainty: 0.0782}
  reduce_beat_link: {value: 0.233007 GB/s, uncertainty: 0.0225}
  reduce_beat_inflow: {value: 0.799009 GB/s, uncertainty: 0.0238}
  host_launch: {value: 10.8082 us, uncertainty: 0.293}
  host_period: {value: 45.0449 us, uncertainty: 0.0138}
  host_task: {value: 0.250431 us, uncertainty: 0.255}
  host_stream: {value: 14.6085 us, uncertainty: 0.082}
  host_alltoall: {value: 0.698831 us, uncertainty: 0.0594}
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
    spread: {small: 0.178, large: 0.0809}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.182, large: 0.142}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.185, large: 0.0222}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0673, large: 0.0167}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.147, large: 0.0739}
