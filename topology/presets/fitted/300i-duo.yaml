# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "300i-duo"
sources: ["300i-duo-allreduce.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  pcie.latency: {value: 3.37903 us, uncertainty: 0.344}
  host_period: {value: 60.9461 us, uncertainty: 0.327}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 1.02, large: 0.15}
covered:
  - op: allreduce
    executor: ""
    levels: []
    links: [hccs, pcie]
    timings: [queued, device]
    most_ranks: 4
    largest_bytes: 327680
    points: 15
    spread: {small: 1.28, large: 0.15}
