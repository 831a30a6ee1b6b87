# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "300i-duo"
sources: ["300i-duo-allreduce.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  pcie.latency: {value: 3.37781 us, uncertainty: 0.344}
  host_period: {value: 60.9451 us, uncertainty: 0.327}
# A time that is mostly set by other costs than these counts as assumed.
tested: [pcie.efficiency, pcie.latency, pcie.handshake, host_period]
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
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 5120, to_bytes: 5120}
      - {ranks: 3, links: [hccs, pcie], from_bytes: 5120, to_bytes: 10240}
      - {ranks: 4, links: [hccs, pcie], from_bytes: 5120, to_bytes: 327680}
    misses:
      - {ranks: 3, timing: queued, from_bytes: 5120, to_bytes: 10240, ratio: 1.95}
      - {ranks: 4, timing: device, from_bytes: 5120, to_bytes: 61440, ratio: 0.167}
