# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "a2"
sources: ["a2-hccltest-2to8.csv", "a2-hccltest-small-device.csv", "a2-profiler-eight-ranks.csv", "moe-a2-deepep.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  hccs.efficiency: {value: 0.674209, uncertainty: 0.00879}
  hccs.handshake: {value: 1.86197 us, uncertainty: 0.203}
  fork: {value: 0.771393 us, uncertainty: 0.0852}
  several_peers: {value: 0.117099, uncertainty: 0.213}
  unaligned_copy: {value: 0.236216, uncertainty: 0.0775}
  unaligned_mesh: {value: 0.380226, uncertainty: 0.0921}
  reduce_beat_link: {value: 0.217424 GB/s, uncertainty: 0.0183}
  reduce_beat_inflow: {value: 0.796082 GB/s, uncertainty: 0.0187}
  reduce_near_line: {value: 0.498524, uncertainty: 0.0926}
  host_launch: {value: 11.4945 us, uncertainty: 0.133}
  host_period: {value: 45.1559 us, uncertainty: 0.0101}
  host_task: {value: 0.236534 us, uncertainty: 0.213}
  host_stream: {value: 14.8015 us, uncertainty: 0.0672}
  host_alltoall: {value: 0.707532 us, uncertainty: 0.0463}
  moe_dispatch_rate: {value: 147.124 GB/s, uncertainty: 0.0798}
  moe_combine_rate: {value: 178.205 GB/s, uncertainty: 0.0994}
  moe_relay: {value: 201.91 us, uncertainty: 0.253}
  moe_relay_rate: {value: 143.603 GB/s, uncertainty: 0.221}
# A time that is mostly set by other costs than these counts as assumed.
tested: [memory.efficiency, hccs.efficiency, hccs.latency, hccs.handshake, fork, several_peers, unaligned_copy, unaligned_mesh, reduce_beat_link, reduce_beat_inflow, reduce_near_line, host_launch, host_period, host_task, host_stream, host_alltoall, moe_dispatch, moe_dispatch_rate, moe_combine_rate, moe_relay, moe_relay_rate]
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.186, large: 0.0661}
covered:
  - op: allreduce
    executor: "AllReduceMeshOpbaseLoopExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 127
    spread: {small: 0.168, large: 0.0501}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 524288, to_bytes: 8673617332}
      - {ranks: 4, links: [hccs], from_bytes: 524288, to_bytes: 8673617332}
      - {ranks: 8, links: [hccs], from_bytes: 524288, to_bytes: 8673617332}
    misses:
      - {ranks: 4, timing: queued, from_bytes: 524288, to_bytes: 655360, ratio: 1.29}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 262144
    points: 26
    spread: {small: 0.341, large: 0.0661}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 2048, to_bytes: 262144}
      - {ranks: 4, links: [hccs], from_bytes: 2048, to_bytes: 262144}
      - {ranks: 8, links: [hccs], from_bytes: 4, to_bytes: 262144}
    misses:
      - {ranks: 8, timing: queued, from_bytes: 2048, to_bytes: 4096, ratio: 2.95}
      - {ranks: 8, timing: device, from_bytes: 4, to_bytes: 16384, ratio: 0.624}
  - op: allgather
    executor: "AllGatherMeshOpbaseExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.189, large: 0.0938}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 2048, to_bytes: 8673617332}
      - {ranks: 4, links: [hccs], from_bytes: 2048, to_bytes: 8673617332}
      - {ranks: 8, links: [hccs], from_bytes: 2048, to_bytes: 8673617332}
    misses:
      - {ranks: 4, timing: queued, from_bytes: 2000000, to_bytes: 3906250, ratio: 1.34}
      - {ranks: 8, timing: queued, from_bytes: 262144, to_bytes: 655360, ratio: 1.86}
  - op: reducescatter
    executor: "ReduceScatterMeshDmaEliminationExecutor"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 151
    spread: {small: 0.176, large: 0.0749}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 2048, to_bytes: 8673617332}
      - {ranks: 4, links: [hccs], from_bytes: 2048, to_bytes: 8673617332}
      - {ranks: 8, links: [hccs], from_bytes: 2048, to_bytes: 8673617332}
    misses:
      - {ranks: 4, timing: queued, from_bytes: 2500000, to_bytes: 3125000, ratio: 1.31}
      - {ranks: 8, timing: queued, from_bytes: 2048, to_bytes: 131072, ratio: 3.41}
  - op: broadcast
    executor: "BroadCastMeshExecutor"
    levels: []
    links: [hccs]
    timings: [device]
    most_ranks: 8
    largest_bytes: 32800
    points: 1
    spread: {small: 0.112, large: 0.0661}
    sweeps:
      - {ranks: 8, links: [hccs], from_bytes: 32800, to_bytes: 32800}
  - op: alltoall
    executor: "RunAlltoAllDirectFullmesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 8
    largest_bytes: 8673617332
    points: 51
    spread: {small: 0.186, large: 0.0238}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 244140625, to_bytes: 8673617332}
      - {ranks: 4, links: [hccs], from_bytes: 244140625, to_bytes: 8673617332}
      - {ranks: 8, links: [hccs], from_bytes: 244140625, to_bytes: 8673617332}
  - op: alltoall
    executor: "RunAlltoAllVFullMesh"
    levels: []
    links: [hccs]
    timings: [queued]
    most_ranks: 2
    largest_bytes: 195312500
    points: 33
    spread: {small: 0.0654, large: 0.025}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 2048, to_bytes: 195312500}
    misses:
      - {ranks: 2, timing: queued, from_bytes: 524288, to_bytes: 1024000, ratio: 1.37}
  - op: alltoall
    executor: "RunAlltoAllVStaged"
    levels: []
    links: [hccs]
    timings: [queued, device]
    most_ranks: 8
    largest_bytes: 195312500
    points: 67
    spread: {small: 0.169, large: 0.12}
    sweeps:
      - {ranks: 4, links: [hccs], from_bytes: 2048, to_bytes: 195312500}
      - {ranks: 8, links: [hccs], from_bytes: 2048, to_bytes: 195312500}
    misses:
      - {ranks: 4, timing: queued, from_bytes: 2000000, to_bytes: 6103515, ratio: 1.97}
      - {ranks: 8, timing: queued, from_bytes: 655360, to_bytes: 1024000, ratio: 1.53}
      - {ranks: 8, timing: queued, from_bytes: 16777216, to_bytes: 20971520, ratio: 1.24}
      - {ranks: 8, timing: device, from_bytes: 98304, to_bytes: 98304, ratio: 1.59}
kernels:
  - kernel: "MoE low-latency combine"
    links: [hccs, roce]
    fewest_ranks: 8
    most_ranks: 16
    smallest_bytes: 29360128
    largest_bytes: 29360128
    points: 2
    spread: 0.145
  - kernel: "MoE low-latency dispatch"
    links: [hccs, roce]
    fewest_ranks: 8
    most_ranks: 16
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 2
    spread: 0.119
  - kernel: "MoE low-latency layered combine"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 29360128
    largest_bytes: 29360128
    points: 1
    spread: 0.169
  - kernel: "MoE low-latency layered dispatch"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 14680064
    largest_bytes: 14680064
    points: 1
    spread: 0.143
  - kernel: "MoE normal combine"
    links: [hccs]
    fewest_ranks: 8
    most_ranks: 8
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.146
  - kernel: "MoE normal dispatch"
    links: [hccs]
    fewest_ranks: 8
    most_ranks: 8
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.101
  - kernel: "MoE normal layered combine"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.142
  - kernel: "MoE normal layered dispatch"
    links: [hccs, roce]
    fewest_ranks: 16
    most_ranks: 16
    smallest_bytes: 469762048
    largest_bytes: 469762048
    points: 1
    spread: 0.0921
