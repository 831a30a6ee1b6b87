# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.652521, uncertainty: 0.00978}
  hccs.handshake: {value: 2.65956 us, uncertainty: 0.309}
  fork: {value: 1.0503 us, uncertainty: 0.119}
  unaligned_copy: {value: 0.22597, uncertainty: 0.114}
  unaligned_mesh: {value: 0.514817, uncertainty: 0.0677}
  reduce_beat_link: {value: 0.232924 GB/s, uncertainty: 0.0235}
  reduce_beat_inflow: {value: 0.801167 GB/s, uncertainty: 0.0251}
  host_launch: {value: 14.3886 us, uncertainty: 0.185}
  host_period: {value: 45.5738 us, uncertainty: 0.0152}
  host_task: {value: 1.0235 us, uncertainty: 0.063}
  host_stream: {value: 2.50601 us, uncertainty: 0.402}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.212, large: 0.0919}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 126
    spread: {small: 0.35, large: 0.0507}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 262144
    points: 24
    spread: {small: 0.258, large: 0.0919}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.192, large: 0.0793}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.188, large: 0.142}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.212, large: 0.0665}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0573, large: 0.0174}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.191, large: 0.141}
