# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "910"
sources: ["910-native-allreduce.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  host_period: {value: 373.198 us, uncertainty: 0.115}
  host_sync: {value: 379.913 us, uncertainty: 0.0798}
# A time that is mostly set by other costs than these counts as assumed.
tested: [hccs.efficiency, host_period, host_sync]
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.204, large: 0.189}
covered:
  - op: allreduce
    executor: "AllReduceMeshExecutor"
    levels: []
    links: [hccs]
    timings: [synced]
    most_ranks: 4
    largest_bytes: 41943040
    points: 1
    spread: {small: 0.204, large: 0.228}
    sweeps:
      - {ranks: 4, links: [hccs], from_bytes: 41943040, to_bytes: 41943040}
    misses:
      - {ranks: 4, timing: synced, from_bytes: 41943040, to_bytes: 41943040, ratio: 1.62}
  - op: allreduce
    executor: "AllReduceRingExecutor"
    levels: []
    links: [hccs]
    timings: [synced]
    most_ranks: 2
    largest_bytes: 10240
    points: 1
    spread: {small: 0.166, large: 0.189}
    sweeps:
      - {ranks: 2, links: [hccs], from_bytes: 10240, to_bytes: 10240}
  - op: allreduce
    executor: "AllReduceSmallCountFor910"
    levels: []
    links: [hccs, pcie]
    timings: [synced, queued]
    most_ranks: 8
    largest_bytes: 655360
    points: 9
    spread: {small: 0.181, large: 0.189}
    sweeps:
      - {ranks: 4, links: [hccs], from_bytes: 10240, to_bytes: 655360}
      - {ranks: 8, links: [hccs, pcie], from_bytes: 10240, to_bytes: 10240}
