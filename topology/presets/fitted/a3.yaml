# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a3"
sources: ["a3-kernel-2to32.csv", "a3-kernel-broadcast-2to32.csv", "a3-torch-16to32.csv", "a3-torch-aiv-vs-aicpu.csv", "a3-torch-sendrecv.csv", "moe-a3.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  memory.efficiency: {value: 0.38838, uncertainty: 0.0853}
  sio.efficiency: {value: 0.607869, uncertainty: 0.0464}
  sio.latency: {value: 1.0441 us, uncertainty: 0.15}
  hccs.efficiency: {value: 0.740971, uncertainty: 0.0203}
  fork: {value: 0.271223 us, uncertainty: 0.236}
  inflow: {value: 254.117 GB/s, uncertainty: 0.0261}
  vector_flag: {value: 0.918274 us, uncertainty: 0.0363}
  vector_alltoall: {value: 3.30332, uncertainty: 0.0476}
  vector_alltoall_servers: {value: 1.28617, uncertainty: 0.129}
  vector_hop: {value: 6.05876 us, uncertainty: 0.0857}
  vector_rate: {value: 36.8083 GB/s, uncertainty: 0.0601}
  vector_rate_sio: {value: 74.8602 GB/s, uncertainty: 0.0883}
  vector_bulk: {value: 153.538 GB/s, uncertainty: 0.138}
  vector_total: {value: 306.182 GB/s, uncertainty: 0.0945}
  vector_launch: {value: 1.2997 us, uncertainty: 0.121}
  aicpu_launch: {value: 73.3503 us, uncertainty: 0.0255}
  aicpu_hidden: {value: 174.861 us, uncertainty: 0.0401}
  aicpu_task: {value: 0.745852 us, uncertainty: 0.05}
  rank_jitter: {value: 36.2382 us, uncertainty: 0.207}
  server_jitter: {value: 351.918 us, uncertainty: 0.144}
  server_drift: {value: 272.534 us, uncertainty: 0.338}
  host_sync: {value: 93.0677 us, uncertainty: 0.12}
  exposed_task: {value: 0.21794 us, uncertainty: 0.232}
  moe_dispatch: {value: 48.9399 us, uncertainty: 0.154}
  moe_combine_rate: {value: 760.199 GB/s, uncertainty: 0.261}
  moe_normal_peers: {value: 0.0786933, uncertainty: 0.225}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.135, large: 0.123}
covered:
  - op: allreduce
    executor: "AllReduceComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 2
    spread: {small: 0.162, large: 0.116}
  - op: allreduce
    executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.156, large: 0.0587}
  - op: allreduce
    executor: "AllReduceMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 1
    spread: {small: 0.135, large: 0.146}
  - op: allreduce
    executor: "AllReduceMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 9185280
    points: 125
    spread: {small: 0.138, large: 0.123}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 7
    spread: {small: 0.194, large: 0.123}
  - op: allreduce
    executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.127, large: 0.0502}
  - op: allgather
    executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.117, large: 0.0864}
  - op: allgather
    executor: "AllGatherMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 1048576
    points: 9
    spread: {small: 0.0781, large: 0.123}
  - op: allgather
    executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 86
    spread: {small: 0.109, large: 0.123}
  - op: allgather
    executor: "AllGatherRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 13
    spread: {small: 0.0709, large: 0.0554}
  - op: allgather
    executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.106, large: 0.106}
  - op: reducescatter
    executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.149, large: 0.0231}
  - op: reducescatter
    executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.12, large: 0.0937}
  - op: reducescatter
    executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.0817, large: 0.0615}
  - op: broadcast
    executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.155, large: 0.168}
  - op: broadcast
    executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.135, large: 0.116}
  - op: broadcast
    executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.0662, large: 0.123}
  - op: broadcast
    executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.184, large: 0.226}
  - op: alltoall
    executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.129, large: 0.18}
  - op: alltoall
    executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0482, large: 0.213}
  - op: sendrecv
    executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 6
    spread: {small: 0.135, large: 0.063}
kernels:
  - kernel: "MoE low-latency combine"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 32
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 3
    spread: 0.0648
  - kernel: "MoE low-latency dispatch"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 32
    smallest_bytes: 7340032
    largest_bytes: 7340032
    points: 3
    spread: 0.101
  - kernel: "MoE normal combine"
    links: [sio, hccs]
    fewest_ranks: 8
    most_ranks: 128
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 4
    spread: 0.0553
