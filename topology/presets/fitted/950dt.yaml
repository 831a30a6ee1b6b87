# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "950dt"
sources: ["moe-950.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  moe_dispatch: {value: 3.58711 us, uncertainty: 0.17}
  moe_combine: {value: 2.94242 us, uncertainty: 0.108}
  moe_expert: {value: 0.0204741 us, uncertainty: 0.149}
  moe_token: {value: 0.00432252 us, uncertainty: 0.349}
  moe_dispatch_rate: {value: 412.404 GB/s, uncertainty: 0.0814}
  moe_combine_rate: {value: 563.953 GB/s, uncertainty: 0.12}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.35, large: 0.15}
covered: []
kernels:
  - kernel: "MoE low-latency combine"
    links: [ub_mesh]
    fewest_ranks: 4
    most_ranks: 8
    smallest_bytes: 131072
    largest_bytes: 29360128
    points: 4
    spread: 0.175
  - kernel: "MoE low-latency dispatch"
    links: [ub_mesh]
    fewest_ranks: 4
    most_ranks: 8
    smallest_bytes: 65536
    largest_bytes: 29360128
    points: 6
    spread: 0.119
