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
# A time that is mostly set by other costs than these counts as assumed.
tested: [memory.efficiency, sio.efficiency, sio.latency, hccs.efficiency, hccs.latency, fork, inflow, vector_flag, vector_alltoall, vector_alltoall_servers, vector_hop, vector_rate, vector_rate_sio, vector_bulk, vector_total, vector_launch, aicpu_launch, aicpu_hidden, aicpu_task, rank_jitter, server_jitter, server_drift, host_sync, exposed_task, moe_dispatch, moe_combine, moe_dispatch_rate, moe_combine_rate, moe_normal_peers]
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
    sweeps:
      - {ranks: 32, links: [sio, hccs], from_bytes: 1048576, to_bytes: 16777216}
  - op: allreduce
    executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.156, large: 0.0587}
    sweeps:
      - {ranks: 4, links: [sio, hccs], from_bytes: 8388608, to_bytes: 536870912}
      - {ranks: 8, links: [sio, hccs], from_bytes: 16777216, to_bytes: 536870912}
      - {ranks: 16, links: [sio, hccs], from_bytes: 16777216, to_bytes: 536870912}
      - {ranks: 32, links: [sio, hccs], from_bytes: 67108864, to_bytes: 268435456}
    misses:
      - {ranks: 4, timing: device, from_bytes: 8388608, to_bytes: 16777216, ratio: 1.23}
  - op: allreduce
    executor: "AllReduceMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 1
    spread: {small: 0.135, large: 0.146}
    sweeps:
      - {ranks: 16, links: [sio, hccs], from_bytes: 16777216, to_bytes: 16777216}
    misses:
      - {ranks: 16, timing: device, from_bytes: 16777216, to_bytes: 16777216, ratio: 1.35}
  - op: allreduce
    executor: "AllReduceMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 9185280
    points: 125
    spread: {small: 0.138, large: 0.123}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 128, to_bytes: 2097152}
      - {ranks: 4, links: [sio, hccs], from_bytes: 128, to_bytes: 4194304}
      - {ranks: 8, links: [sio, hccs], from_bytes: 128, to_bytes: 8388608}
      - {ranks: 16, links: [sio, hccs], from_bytes: 128, to_bytes: 9185280}
    misses:
      - {ranks: 2, timing: device, from_bytes: 128, to_bytes: 1152, ratio: 1.26}
      - {ranks: 4, timing: device, from_bytes: 32768, to_bytes: 524288, ratio: 0.843}
      - {ranks: 8, timing: device, from_bytes: 131072, to_bytes: 262144, ratio: 0.805}
      - {ranks: 8, timing: synced, from_bytes: 147456, to_bytes: 147456, ratio: 0.838}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 7
    spread: {small: 0.194, large: 0.123}
    sweeps:
      - {ranks: 4, links: [sio, hccs], from_bytes: 147456, to_bytes: 147456}
      - {ranks: 8, links: [sio, hccs], from_bytes: 147456, to_bytes: 147456}
      - {ranks: 16, links: [sio, hccs], from_bytes: 147456, to_bytes: 1048576}
    misses:
      - {ranks: 16, timing: synced, from_bytes: 1048576, to_bytes: 1048576, ratio: 1.37}
  - op: allreduce
    executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.127, large: 0.0502}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 147456, to_bytes: 536870912}
  - op: allgather
    executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.117, large: 0.0864}
    sweeps:
      - {ranks: 4, links: [sio, hccs], from_bytes: 3145728, to_bytes: 2147483648}
      - {ranks: 8, links: [sio, hccs], from_bytes: 4767744, to_bytes: 4294967296}
      - {ranks: 16, links: [sio, hccs], from_bytes: 9420032, to_bytes: 8589934592}
      - {ranks: 32, links: [sio, hccs], from_bytes: 33554432, to_bytes: 17179869184}
    misses:
      - {ranks: 16, timing: device, from_bytes: 9420032, to_bytes: 21135360, ratio: 0.337}
  - op: allgather
    executor: "AllGatherMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 1048576
    points: 9
    spread: {small: 0.0781, large: 0.123}
    sweeps:
      - {ranks: 32, links: [sio, hccs], from_bytes: 4096, to_bytes: 1048576}
  - op: allgather
    executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 86
    spread: {small: 0.109, large: 0.123}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 256, to_bytes: 1048576}
      - {ranks: 4, links: [sio, hccs], from_bytes: 512, to_bytes: 2097152}
      - {ranks: 8, links: [sio, hccs], from_bytes: 1024, to_bytes: 4194304}
      - {ranks: 16, links: [sio, hccs], from_bytes: 2048, to_bytes: 8388608}
    misses:
      - {ranks: 2, timing: device, from_bytes: 2048, to_bytes: 2304, ratio: 1.7}
      - {ranks: 2, timing: device, from_bytes: 524288, to_bytes: 589824, ratio: 1.17}
      - {ranks: 4, timing: device, from_bytes: 1048576, to_bytes: 2097152, ratio: 1.21}
  - op: allgather
    executor: "AllGatherRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 13
    spread: {small: 0.0709, large: 0.0554}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 1572864, to_bytes: 1073741824}
  - op: allgather
    executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.106, large: 0.106}
    sweeps:
      - {ranks: 32, links: [sio, hccs], from_bytes: 2097152, to_bytes: 16777216}
  - op: reducescatter
    executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.149, large: 0.0231}
    sweeps:
      - {ranks: 4, links: [sio, hccs], from_bytes: 7454720, to_bytes: 2147483648}
      - {ranks: 8, links: [sio, hccs], from_bytes: 14909440, to_bytes: 4294967296}
      - {ranks: 16, links: [sio, hccs], from_bytes: 21135360, to_bytes: 8589934592}
  - op: reducescatter
    executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.12, large: 0.0937}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 256, to_bytes: 2097152}
      - {ranks: 4, links: [sio, hccs], from_bytes: 512, to_bytes: 4194304}
      - {ranks: 8, links: [sio, hccs], from_bytes: 1024, to_bytes: 8388608}
      - {ranks: 16, links: [sio, hccs], from_bytes: 2048, to_bytes: 16777216}
    misses:
      - {ranks: 8, timing: device, from_bytes: 1034240, to_bytes: 8388608, ratio: 1.21}
      - {ranks: 16, timing: device, from_bytes: 2048, to_bytes: 8192, ratio: 1.2}
  - op: reducescatter
    executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.0817, large: 0.0615}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 3727360, to_bytes: 1073741824}
  - op: broadcast
    executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.155, large: 0.168}
    sweeps:
      - {ranks: 32, links: [sio, hccs], from_bytes: 128, to_bytes: 16777216}
    misses:
      - {ranks: 32, timing: device, from_bytes: 131072, to_bytes: 262144, ratio: 0.835}
  - op: broadcast
    executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.135, large: 0.116}
    sweeps:
      - {ranks: 16, links: [sio, hccs], from_bytes: 16777216, to_bytes: 536870912}
      - {ranks: 32, links: [sio, hccs], from_bytes: 33554432, to_bytes: 536870912}
  - op: broadcast
    executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.0662, large: 0.123}
    sweeps:
      - {ranks: 16, links: [sio, hccs], from_bytes: 128, to_bytes: 8388608}
  - op: broadcast
    executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.184, large: 0.226}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 128, to_bytes: 536870912}
      - {ranks: 4, links: [sio, hccs], from_bytes: 128, to_bytes: 536870912}
      - {ranks: 8, links: [sio, hccs], from_bytes: 128, to_bytes: 536870912}
    misses:
      - {ranks: 2, timing: device, from_bytes: 134217728, to_bytes: 536870912, ratio: 0.79}
      - {ranks: 2, timing: device, from_bytes: 128, to_bytes: 256, ratio: 1.66}
      - {ranks: 8, timing: device, from_bytes: 2097152, to_bytes: 536870912, ratio: 0.755}
      - {ranks: 8, timing: device, from_bytes: 256, to_bytes: 2048, ratio: 1.23}
  - op: alltoall
    executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.129, large: 0.18}
    sweeps:
      - {ranks: 2, links: [sio], from_bytes: 128, to_bytes: 536870912}
      - {ranks: 4, links: [sio, hccs], from_bytes: 128, to_bytes: 536870912}
      - {ranks: 8, links: [sio, hccs], from_bytes: 128, to_bytes: 536870912}
      - {ranks: 16, links: [sio, hccs], from_bytes: 128, to_bytes: 536870912}
    misses:
      - {ranks: 2, timing: device, from_bytes: 128, to_bytes: 256, ratio: 0.812}
      - {ranks: 4, timing: device, from_bytes: 128, to_bytes: 512, ratio: 0.762}
      - {ranks: 4, timing: device, from_bytes: 134217728, to_bytes: 268435456, ratio: 1.25}
      - {ranks: 8, timing: device, from_bytes: 134217728, to_bytes: 268435456, ratio: 1.22}
      - {ranks: 16, timing: device, from_bytes: 1048576, to_bytes: 2097152, ratio: 0.845}
      - {ranks: 16, timing: device, from_bytes: 134217728, to_bytes: 268435456, ratio: 1.27}
  - op: alltoall
    executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0482, large: 0.213}
    sweeps:
      - {ranks: 32, links: [sio, hccs], from_bytes: 128, to_bytes: 536870912}
    misses:
      - {ranks: 32, timing: device, from_bytes: 134217728, to_bytes: 536870912, ratio: 1.38}
  - op: sendrecv
    executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 6
    spread: {small: 0.135, large: 0.063}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 16777216, to_bytes: 268435456}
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
