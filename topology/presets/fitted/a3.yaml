# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a3"
sources: ["a3-kernel-2to32.csv", "a3-kernel-broadcast-2to32.csv", "a3-torch-16to32.csv", "a3-torch-aiv-vs-aicpu.csv", "a3-torch-sendrecv.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  memory.efficiency: {value: 0.370237, uncertainty: 0.0897}
  sio.efficiency: {value: 0.595067, uncertainty: 0.0493}
  sio.latency: {value: 1.16599 us, uncertainty: 0.164}
  hccs.efficiency: {value: 0.736071, uncertainty: 0.0214}
  hccs.handshake: {value: 0.883034 us, uncertainty: 0.405}
  fork: {value: 1.30533 us, uncertainty: 0.12}
  inflow: {value: 254.547 GB/s, uncertainty: 0.0284}
  vector_flag: {value: 0.990954 us, uncertainty: 0.0245}
  vector_hop: {value: 6.22403 us, uncertainty: 0.0754}
  vector_rate: {value: 46.2239 GB/s, uncertainty: 0.105}
  vector_rate_sio: {value: 91.908 GB/s, uncertainty: 0.118}
  vector_bulk: {value: 228.813 GB/s, uncertainty: 0.196}
  vector_total: {value: 224.423 GB/s, uncertainty: 0.0945}
  vector_launch: {value: 1.11155 us, uncertainty: 0.193}
  aicpu_launch: {value: 81.6788 us, uncertainty: 0.0343}
  aicpu_hidden: {value: 175.591 us, uncertainty: 0.0296}
  host_sync: {value: 155.981 us, uncertainty: 0.0536}
  exposed_task: {value: 0.316912 us, uncertainty: 0.241}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.149, large: 0.155}
covered:
  - op: allreduce
    executor: "AllReduceComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 2
    spread: {small: 0.211, large: 0.178}
  - op: allreduce
    executor: "AllReduceFastDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 25
    spread: {small: 0.181, large: 0.0808}
  - op: allreduce
    executor: "AllReduceMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 1
    spread: {small: 0.149, large: 0.175}
  - op: allreduce
    executor: "AllReduceMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 9185280
    points: 125
    spread: {small: 0.163, large: 0.155}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 7
    spread: {small: 0.229, large: 0.155}
  - op: allreduce
    executor: "AllReduceRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device, synced]
    most_ranks: 2
    largest_bytes: 536870912
    points: 10
    spread: {small: 0.166, large: 0.134}
  - op: allgather
    executor: "AlignedAllGatherDoubleRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 17179869184
    points: 59
    spread: {small: 0.0839, large: 0.105}
  - op: allgather
    executor: "AllGatherMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 1048576
    points: 9
    spread: {small: 0.096, large: 0.155}
  - op: allgather
    executor: "AllGatherMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8388608
    points: 86
    spread: {small: 0.124, large: 0.155}
  - op: allgather
    executor: "AllGatherRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 13
    spread: {small: 0.084, large: 0.0583}
  - op: allgather
    executor: "AllGatherSmallCount"
    levels: ["level1:H-D_R"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 16777216
    points: 4
    spread: {small: 0.114, large: 0.141}
  - op: reducescatter
    executor: "ReduceScatterFastDoubleRingFor91093Executor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 8589934592
    points: 40
    spread: {small: 0.135, large: 0.0382}
  - op: reducescatter
    executor: "ReduceScatterMeshAivSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 16777216
    points: 97
    spread: {small: 0.122, large: 0.113}
  - op: reducescatter
    executor: "ReduceScatterRingFor91093Executor"
    levels: []
    links: [sio]
    timings: [device]
    most_ranks: 2
    largest_bytes: 1073741824
    points: 11
    spread: {small: 0.0779, large: 0.0787}
  - op: broadcast
    executor: "BroadCastComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 16777216
    points: 20
    spread: {small: 0.113, large: 0.0802}
  - op: broadcast
    executor: "BroadCastRingFor91093Executor"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 32
    largest_bytes: 536870912
    points: 16
    spread: {small: 0.149, large: 0.104}
  - op: broadcast
    executor: "BroadCastSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device, synced]
    most_ranks: 16
    largest_bytes: 8388608
    points: 18
    spread: {small: 0.069, large: 0.155}
  - op: broadcast
    executor: "BroadcastMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 536870912
    points: 69
    spread: {small: 0.182, large: 0.543}
  - op: alltoall
    executor: "AlltoAllMeshAivExecutor"
    levels: []
    links: [sio, hccs]
    timings: [device]
    most_ranks: 16
    largest_bytes: 536870912
    points: 92
    spread: {small: 0.145, large: 0.168}
  - op: alltoall
    executor: "AlltoAllMeshAivFor91093Executor"
    levels: ["level1:fullmesh"]
    links: [sio, hccs]
    timings: [device]
    most_ranks: 32
    largest_bytes: 536870912
    points: 23
    spread: {small: 0.0641, large: 0.23}
  - op: sendrecv
    executor: "SendExecutor"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 268435456
    points: 8
    spread: {small: 0.196, large: 0.0999}
