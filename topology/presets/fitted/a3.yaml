# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a3"
sources: ["a3-kernel-2to32.csv", "a3-kernel-broadcast-2to32.csv", "a3-torch-16to32.csv", "a3-torch-aiv-vs-aicpu.csv", "a3-torch-sendrecv.csv", "moe-a3.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  memory.efficiency: {value: 0.380223, uncertainty: 0.0883}
  sio.efficiency: {value: 0.616813, uncertainty: 0.0512}
  sio.latency: {value: 0.720879 us, uncertainty: 0.256}
  hccs.efficiency: {value: 0.737166, uncertainty: 0.0209}
  hccs.latency: {value: 0.791324 us, uncertainty: 0.215}
  fork: {value: 0.62232 us, uncertainty: 0.137}
  inflow: {value: 258.566 GB/s, uncertainty: 0.0288}
  vector_flag: {value: 1.00514 us, uncertainty: 0.0279}
  vector_hop: {value: 6.18244 us, uncertainty: 0.0716}
  vector_rate: {value: 45.7912 GB/s, uncertainty: 0.125}
  vector_rate_sio: {value: 90.2619 GB/s, uncertainty: 0.119}
  vector_bulk: {value: 229.087 GB/s, uncertainty: 0.237}
  vector_total: {value: 223.282 GB/s, uncertainty: 0.093}
  vector_launch: {value: 1.56011 us, uncertainty: 0.134}
  aicpu_launch: {value: 74.9794 us, uncertainty: 0.0363}
  aicpu_hidden: {value: 176.534 us, uncertainty: 0.031}
  host_sync: {value: 157.406 us, uncertainty: 0.0529}
  exposed_task: {value: 0.249614 us, uncertainty: 0.237}
  moe_dispatch: {value: 48.2175 us, uncertainty: 0.172}
  moe_combine_rate: {value: 764.084 GB/s, uncertainty: 0.283}
  moe_normal_peers: {value: 0.0772643, uncertainty: 0.249}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.141, large: 0.151}
covered:
  - op: allreduce
    executor: "AllReduceComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 2
    spread: {small: 0.198, large: 0.17}
  - op: allreduce
    executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.173, large: 0.0708}
  - op: allreduce
    executor: "AllReduceMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 1
    spread: {small: 0.141, large: 0.172}
  - op: allreduce
    executor: "AllReduceMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 9185280
    points: 125
    spread: {small: 0.151, large: 0.151}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 7
    spread: {small: 0.228, large: 0.151}
  - op: allreduce
    executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.154, large: 0.0666}
  - op: allgather
    executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.0962, large: 0.101}
  - op: allgather
    executor: "AllGatherMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 1048576
    points: 9
    spread: {small: 0.0927, large: 0.151}
  - op: allgather
    executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 86
    spread: {small: 0.12, large: 0.151}
  - op: allgather
    executor: "AllGatherRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 13
    spread: {small: 0.0586, large: 0.067}
  - op: allgather
    executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.127, large: 0.139}
  - op: reducescatter
    executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.129, large: 0.0313}
  - op: reducescatter
    executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.112, large: 0.107}
  - op: reducescatter
    executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.0719, large: 0.0643}
  - op: broadcast
    executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.124, large: 0.128}
  - op: broadcast
    executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.141, large: 0.103}
  - op: broadcast
    executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.0734, large: 0.151}
  - op: broadcast
    executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.2, large: 0.537}
  - op: alltoall
    executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.136, large: 0.171}
  - op: alltoall
    executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0607, large: 0.227}
  - op: sendrecv
    executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 6
    spread: {small: 0.141, large: 0.0838}
kernels:
  - kernel: "MoE low-latency combine"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 32
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 3
    spread: 0.0636
  - kernel: "MoE low-latency dispatch"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 32
    smallest_bytes: 7340032
    largest_bytes: 7340032
    points: 3
    spread: 0.098
  - kernel: "MoE normal combine"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 128
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 4
    spread: 0.0596
