# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a3"
sources: ["a3-kernel-2to32.csv", "a3-kernel-broadcast-2to32.csv", "a3-torch-16to32.csv", "a3-torch-aiv-vs-aicpu.csv", "a3-torch-sendrecv.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  sio.efficiency: {value: 0.626736, uncertainty: 0.0403}
  sio.latency: {value: 0.715481 us, uncertainty: 0.26}
  hccs.efficiency: {value: 0.737702, uncertainty: 0.0215}
  hccs.latency: {value: 0.783985 us, uncertainty: 0.219}
  fork: {value: 0.623562 us, uncertainty: 0.142}
  inflow: {value: 259.996 GB/s, uncertainty: 0.0252}
  vector_flag: {value: 1.00486 us, uncertainty: 0.029}
  vector_hop: {value: 6.1785 us, uncertainty: 0.0746}
  vector_rate: {value: 45.6423 GB/s, uncertainty: 0.129}
  vector_rate_sio: {value: 90.1282 GB/s, uncertainty: 0.123}
  vector_bulk: {value: 227.997 GB/s, uncertainty: 0.243}
  vector_total: {value: 223.741 GB/s, uncertainty: 0.096}
  vector_launch: {value: 1.5694 us, uncertainty: 0.139}
  aicpu_launch: {value: 75.0626 us, uncertainty: 0.0376}
  aicpu_hidden: {value: 176.592 us, uncertainty: 0.0323}
  host_sync: {value: 156.884 us, uncertainty: 0.0547}
  exposed_task: {value: 0.254568 us, uncertainty: 0.243}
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
    spread: {small: 0.199, large: 0.169}
  - op: allreduce
    executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.173, large: 0.0716}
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
    spread: {small: 0.227, large: 0.151}
  - op: allreduce
    executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.153, large: 0.0666}
  - op: allgather
    executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.0965, large: 0.102}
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
    spread: {small: 0.0575, large: 0.0714}
  - op: allgather
    executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.127, large: 0.138}
  - op: reducescatter
    executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.13, large: 0.0334}
  - op: reducescatter
    executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.112, large: 0.109}
  - op: reducescatter
    executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.072, large: 0.0673}
  - op: broadcast
    executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.125, large: 0.129}
  - op: broadcast
    executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.141, large: 0.102}
  - op: broadcast
    executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.0743, large: 0.151}
  - op: broadcast
    executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.201, large: 0.539}
  - op: alltoall
    executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.136, large: 0.172}
  - op: alltoall
    executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0611, large: 0.227}
  - op: sendrecv
    executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 6
    spread: {small: 0.141, large: 0.0839}
