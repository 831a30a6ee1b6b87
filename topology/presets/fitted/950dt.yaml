# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "950dt"
sources: ["950dt-profile-2to8.csv", "moe-950.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  vector_flag: {value: 0.869557 us, uncertainty: 0.143}
  vector_rate: {value: 48.6363 GB/s, uncertainty: 0.0437}
  vector_total: {value: 222.708 GB/s, uncertainty: 0.0777}
  vector_launch: {value: 6.51172 us, uncertainty: 0.0298}
  moe_dispatch: {value: 2.13377 us, uncertainty: 0.131}
  moe_combine: {value: 1.0423 us, uncertainty: 0.126}
  moe_expert: {value: 0.0187312 us, uncertainty: 0.0715}
  moe_token: {value: 0.00444669 us, uncertainty: 0.207}
  moe_dispatch_rate: {value: 417.629 GB/s, uncertainty: 0.0408}
  moe_combine_rate: {value: 560.84 GB/s, uncertainty: 0.0559}
# A time that is mostly set by other costs than these counts as assumed.
tested: [vector_flag, vector_rate, vector_total, vector_launch, moe_dispatch, moe_combine, moe_expert, moe_token, moe_dispatch_rate, moe_combine_rate]
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.197, large: 0.15}
covered:
  - op: allreduce
    executor: "AivAllReduceSoleMeshOneShot"
    levels: []
    links: [ub_mesh]
    timings: [device]
    most_ranks: 2
    largest_bytes: 40960
    points: 1
    spread: {small: 0.129, large: 0.15}
    sweeps:
      - {ranks: 2, links: [ub_mesh], from_bytes: 40960, to_bytes: 40960}
  - op: allreduce
    executor: "AivAllReduceSoleMeshTwoShot"
    levels: []
    links: [ub_mesh]
    timings: [device]
    most_ranks: 4
    largest_bytes: 3932160
    points: 3
    spread: {small: 0.149, large: 0.15}
    sweeps:
      - {ranks: 2, links: [ub_mesh], from_bytes: 3932160, to_bytes: 3932160}
      - {ranks: 4, links: [ub_mesh], from_bytes: 1048576, to_bytes: 2097152}
  - op: allgather
    executor: "AivAllGatherSoleMesh"
    levels: []
    links: [ub_mesh]
    timings: [device]
    most_ranks: 4
    largest_bytes: 2097152
    points: 3
    spread: {small: 0.186, large: 0.15}
    sweeps:
      - {ranks: 4, links: [ub_mesh], from_bytes: 65536, to_bytes: 2097152}
kernels:
  - kernel: "MoE low-latency combine"
    links: [ub_mesh]
    fewest_ranks: 4
    most_ranks: 8
    smallest_bytes: 131072
    largest_bytes: 29360128
    points: 4
    spread: 0.195
  - kernel: "MoE low-latency dispatch"
    links: [ub_mesh]
    fewest_ranks: 4
    most_ranks: 8
    smallest_bytes: 65536
    largest_bytes: 29360128
    points: 6
    spread: 0.129
