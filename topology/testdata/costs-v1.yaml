# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a2"
sources: ["synthetic.csv"]
prior: preset
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.519378, uncertainty: 0.0171}
  hccs.latency: {value: 1.89097 us, uncertainty: 0.206}
  hccs.handshake: {value: 7.72585 us, uncertainty: 0.0114}
  roce.efficiency: {value: 0.69769, uncertainty: 0.0269}
  roce.latency: {value: 9.80676 us, uncertainty: 0.119}
  roce.handshake: {value: 8.83683 us, uncertainty: 0.0362}
  copy: {value: 0.755523 us, uncertainty: 0.0984}
  fork: {value: 0.892426 us, uncertainty: 0.0226}
  several_peers: {value: 0.0781379, uncertainty: 0.222}
  host_launch: {value: 12.5526 us, uncertainty: 0.0738}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.0121, large: 0.0145}
covered:
  - op: allreduce
    executor: "AllReduceMeshExecutor"
    levels: ["level1:ring"]
    links: [hccs, roce]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 5
    spread: {small: 0.0109, large: 0.0145}
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 268435456
    points: 10
    spread: {small: 0.0109, large: 0.0118}
  - op: allreduce
    executor: "AllReduceMeshOpbasePipelineExecutor"
    levels: ["level1:pipeline"]
    links: [hccs, roce]
    timings: [device]
    most_ranks: 16
    largest_bytes: 268435456
    points: 5
    spread: {small: 0.0121, large: 0.0118}
  - op: allreduce
    executor: "AllReduceMeshOpbaseSmallCountDeterministicExecutor"
    levels: ["level1:H-D_R"]
    links: [hccs, roce]
    timings: [device]
    most_ranks: 16
    largest_bytes: 262144
    points: 9
    spread: {small: 0.0106, large: 0.0145}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 262144
    points: 9
    spread: {small: 0.0106, large: 0.0145}
  - op: allgather
    executor: "AllGatherMeshExecutor"
    levels: ["level1:ring"]
    links: [hccs, roce]
    timings: [device]
    most_ranks: 16
    largest_bytes: 262144
    points: 9
    spread: {small: 0.0106, large: 0.0145}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 268435456
    points: 19
    spread: {small: 0.0104, large: 0.0118}
  - op: allgather
    executor: "AllGatherMeshOpbasePipelineExecutor"
    levels: ["level1:pipeline"]
    links: [hccs, roce]
    timings: [device]
    most_ranks: 16
    largest_bytes: 268435456
    points: 10
    spread: {small: 0.0109, large: 0.0118}
  - op: broadcast
    executor: "BroadCastMeshExecutor"
    levels: ["level1:H-D_R"]
    links: [hccs, roce]
    timings: [device]
    most_ranks: 16
    largest_bytes: 268435456
    points: 19
    spread: {small: 0.0104, large: 0.0118}
