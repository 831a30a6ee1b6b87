# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a2"
sources: ["01-allgather-2ranks-r1.log", "02-allgather-2ranks-r1.log", "03-allreduce-2ranks-r1.log"]
prior: preset
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 1, uncertainty: 0.0478}
  hccs.handshake: {value: 0.819753 us, uncertainty: 0.241}
  host_period: {value: 20.5526 us, uncertainty: 0.0193}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.383, large: 0.15}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 8388608
    points: 3
    spread: {small: 0.594, large: 0.15}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 131072
    points: 4
    spread: {small: 0.304, large: 0.15}
  - op: allgather
    executor: "AllGatherMeshAivExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 8388608
    points: 2
    spread: {small: 0.358, large: 0.15}
  - op: allgather
    executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 524288
    points: 5
    spread: {small: 0.168, large: 0.15}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 8388608
    points: 7
    spread: {small: 0.295, large: 0.15}
