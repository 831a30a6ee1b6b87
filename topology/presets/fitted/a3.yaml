# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a3"
sources: ["a3-kernel-2to32.csv", "a3-kernel-broadcast-2to32.csv", "a3-torch-16to32.csv", "a3-torch-aiv-vs-aicpu.csv", "a3-torch-sendrecv.csv"]
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the preset's value.
costs:
  memory.efficiency: {value: 0.36572, uncertainty: 0.0879}
  sio.efficiency: {value: 0.602458, uncertainty: 0.0489}
  sio.latency: {value: 1.16621 us, uncertainty: 0.162}
  hccs.efficiency: {value: 0.737556, uncertainty: 0.0213}
  hccs.handshake: {value: 0.924909 us, uncertainty: 0.406}
  fork: {value: 1.29745 us, uncertainty: 0.121}
  inflow: {value: 255.078 GB/s, uncertainty: 0.0284}
  vector_flag: {value: 0.991396 us, uncertainty: 0.0244}
  vector_hop: {value: 6.22481 us, uncertainty: 0.0753}
  vector_rate: {value: 46.0115 GB/s, uncertainty: 0.104}
  vector_rate_sio: {value: 91.5034 GB/s, uncertainty: 0.117}
  vector_bulk: {value: 226.224 GB/s, uncertainty: 0.193}
  vector_total: {value: 225.421 GB/s, uncertainty: 0.0947}
  vector_launch: {value: 1.11033 us, uncertainty: 0.195}
  aicpu_launch: {value: 81.5176 us, uncertainty: 0.0342}
  aicpu_hidden: {value: 175.594 us, uncertainty: 0.0296}
  host_sync: {value: 155.713 us, uncertainty: 0.0536}
  exposed_task: {value: 0.32336 us, uncertainty: 0.235}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.149, large: 0.154}
covered:
  - executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.0836, large: 0.104}
  - executor: "AllGatherMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 1048576
    points: 9
    spread: {small: 0.0953, large: 0.154}
  - executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 86
    spread: {small: 0.123, large: 0.154}
  - executor: "AllGatherRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 13
    spread: {small: 0.0828, large: 0.0561}
  - executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.114, large: 0.14}
  - executor: "AllReduceComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 2
    spread: {small: 0.21, large: 0.176}
  - executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.18, large: 0.0801}
  - executor: "AllReduceMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 1
    spread: {small: 0.149, large: 0.174}
  - executor: "AllReduceMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 9185280
    points: 125
    spread: {small: 0.164, large: 0.154}
  - executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 7
    spread: {small: 0.229, large: 0.154}
  - executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.166, large: 0.138}
  - executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.144, large: 0.169}
  - executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0638, large: 0.23}
  - executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.113, large: 0.0805}
  - executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.149, large: 0.102}
  - executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.0694, large: 0.154}
  - executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.182, large: 0.543}
  - executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.134, large: 0.0381}
  - executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.123, large: 0.114}
  - executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.0775, large: 0.0745}
  - executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 8
    spread: {small: 0.196, large: 0.0993}
