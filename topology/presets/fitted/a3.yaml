# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a3"
sources: ["a3-kernel-2to32.csv", "a3-kernel-broadcast-2to32.csv", "a3-torch-16to32.csv", "a3-torch-aiv-vs-aicpu.csv", "a3-torch-sendrecv.csv", "moe-a3.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  memory.efficiency: {value: 0.385491, uncertainty: 0.0876}
  sio.efficiency: {value: 0.611114, uncertainty: 0.0481}
  sio.latency: {value: 1.16497 us, uncertainty: 0.169}
  hccs.efficiency: {value: 0.742639, uncertainty: 0.0198}
  fork: {value: 0.268781 us, uncertainty: 0.317}
  inflow: {value: 255.174 GB/s, uncertainty: 0.027}
  vector_flag: {value: 0.993701 us, uncertainty: 0.0226}
  vector_hop: {value: 6.22811 us, uncertainty: 0.0671}
  vector_rate: {value: 46.7556 GB/s, uncertainty: 0.0987}
  vector_rate_sio: {value: 92.2816 GB/s, uncertainty: 0.109}
  vector_bulk: {value: 232.394 GB/s, uncertainty: 0.186}
  vector_total: {value: 222.926 GB/s, uncertainty: 0.0879}
  vector_launch: {value: 1.10289 us, uncertainty: 0.146}
  aicpu_launch: {value: 72.9294 us, uncertainty: 0.0273}
  aicpu_hidden: {value: 174.824 us, uncertainty: 0.0418}
  aicpu_task: {value: 0.746826 us, uncertainty: 0.0523}
  rank_jitter: {value: 36.0717 us, uncertainty: 0.222}
  server_jitter: {value: 352.407 us, uncertainty: 0.151}
  server_drift: {value: 270.067 us, uncertainty: 0.35}
  host_sync: {value: 93.0416 us, uncertainty: 0.125}
  exposed_task: {value: 0.220308 us, uncertainty: 0.244}
  moe_dispatch: {value: 48.72 us, uncertainty: 0.161}
  moe_combine_rate: {value: 754.105 GB/s, uncertainty: 0.273}
  moe_normal_peers: {value: 0.0787961, uncertainty: 0.236}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.145, large: 0.141}
covered:
  - op: allreduce
    executor: "AllReduceComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 2
    spread: {small: 0.172, large: 0.129}
  - op: allreduce
    executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.166, large: 0.0597}
  - op: allreduce
    executor: "AllReduceMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 1
    spread: {small: 0.145, large: 0.163}
  - op: allreduce
    executor: "AllReduceMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 9185280
    points: 125
    spread: {small: 0.152, large: 0.141}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 7
    spread: {small: 0.199, large: 0.141}
  - op: allreduce
    executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.131, large: 0.0543}
  - op: allgather
    executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.119, large: 0.0886}
  - op: allgather
    executor: "AllGatherMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 1048576
    points: 9
    spread: {small: 0.0949, large: 0.141}
  - op: allgather
    executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 86
    spread: {small: 0.119, large: 0.141}
  - op: allgather
    executor: "AllGatherRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 13
    spread: {small: 0.0703, large: 0.0599}
  - op: allgather
    executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.11, large: 0.116}
  - op: reducescatter
    executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.155, large: 0.0257}
  - op: reducescatter
    executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.122, large: 0.0981}
  - op: reducescatter
    executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.0839, large: 0.0651}
  - op: broadcast
    executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.156, large: 0.183}
  - op: broadcast
    executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.145, large: 0.124}
  - op: broadcast
    executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.0667, large: 0.141}
  - op: broadcast
    executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.182, large: 0.531}
  - op: alltoall
    executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.141, large: 0.174}
  - op: alltoall
    executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0617, large: 0.223}
  - op: sendrecv
    executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 6
    spread: {small: 0.145, large: 0.0659}
kernels:
  - kernel: "MoE low-latency combine"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 32
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 3
    spread: 0.0658
  - kernel: "MoE low-latency dispatch"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 32
    smallest_bytes: 7340032
    largest_bytes: 7340032
    points: 3
    spread: 0.0996
  - kernel: "MoE normal combine"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 128
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 4
    spread: 0.0486
