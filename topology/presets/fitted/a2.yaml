# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv"]
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the preset's value.
costs:
  hccs.efficiency: {value: 0.652472, uncertainty: 0.00988}
  hccs.handshake: {value: 2.60927 us, uncertainty: 0.31}
  fork: {value: 1.04984 us, uncertainty: 0.119}
  unaligned_copy: {value: 0.225978, uncertainty: 0.115}
  unaligned_mesh: {value: 0.514664, uncertainty: 0.0684}
  reduce_beat_link: {value: 0.232957 GB/s, uncertainty: 0.0237}
  reduce_beat_inflow: {value: 0.801192 GB/s, uncertainty: 0.0254}
  host_launch: {value: 14.5539 us, uncertainty: 0.187}
  host_period: {value: 45.5795 us, uncertainty: 0.0153}
  host_task: {value: 1.01165 us, uncertainty: 0.064}
  host_stream: {value: 2.69739 us, uncertainty: 0.374}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.213, large: 0.0919}
covered:
  - executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.192, large: 0.0792}
  - executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 126
    spread: {small: 0.346, large: 0.0507}
  - executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 262144
    points: 24
    spread: {small: 0.257, large: 0.0919}
  - executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.19, large: 0.142}
  - executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.213, large: 0.0666}
  - executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0572, large: 0.0174}
  - executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.192, large: 0.141}
