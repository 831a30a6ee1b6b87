# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "910"
sources: ["910-native-allreduce.csv"]
cann: "9.2"
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  host_period: {value: 379.158 us, uncertainty: 0.0963}
  host_sync: {value: 380.805 us, uncertainty: 0.0674}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.188, large: 0.189}
covered:
  - op: allreduce
    executor: "AllReduceMeshExecutor"
    levels: []
    links: [hccs]
    timings: [synced]
    most_ranks: 4
    largest_bytes: 41943040
    points: 1
    spread: {small: 0.188, large: 0.228}
  - op: allreduce
    executor: "AllReduceRingExecutor"
    levels: []
    links: [hccs]
    timings: [synced]
    most_ranks: 2
    largest_bytes: 10240
    points: 1
    spread: {small: 0.154, large: 0.189}
  - op: allreduce
    executor: "AllReduceSmallCountFor910"
    levels: []
    links: [hccs, pcie]
    timings: [synced, queued]
    most_ranks: 8
    largest_bytes: 655360
    points: 9
    spread: {small: 0.166, large: 0.189}
