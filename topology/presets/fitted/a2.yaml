# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.686648, uncertainty: 0.0125}
  hccs.handshake: {value: 4.21084 us, uncertainty: 0.0718}
  fork: {value: 0.536236 us, uncertainty: 0.118}
  several_peers: {value: 0.0911707, uncertainty: 0.203}
  unaligned_copy: {value: 0.184562, uncertainty: 0.123}
  unaligned_mesh: {value: 0.508882, uncertainty: 0.0721}
  reduce_beat_link: {value: 0.23303 GB/s, uncertainty: 0.0233}
  reduce_beat_inflow: {value: 0.797487 GB/s, uncertainty: 0.025}
  host_period: {value: 44.3682 us, uncertainty: 0.0167}
  host_task: {value: 1.02233 us, uncertainty: 0.0629}
  host_stream: {value: 2.54786 us, uncertainty: 0.393}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.198, large: 0.0846}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 126
    spread: {small: 0.348, large: 0.0546}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 262144
    points: 24
    spread: {small: 0.302, large: 0.0846}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.189, large: 0.0825}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.18, large: 0.142}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.198, large: 0.0649}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.104, large: 0.0553}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.189, large: 0.129}
