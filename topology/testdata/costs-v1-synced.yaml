# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "a3"
sources: ["synthetic.csv"]
prior: preset
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  host_sync: {value: 405.242 us, uncertainty: 0.0153}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.0656, large: 0.15}
covered:
  - op: allreduce
    executor: "AllReduceComm"
    levels: ["level1:NHR"]
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 32
    largest_bytes: 1048576
    points: 5
    spread: {small: 0.0453, large: 0.15}
  - op: allreduce
    executor: "AllReduceMeshSmallCountExecutor"
    levels: []
    links: [sio, hccs]
    timings: [synced]
    most_ranks: 16
    largest_bytes: 1048576
    points: 5
    spread: {small: 0.0382, large: 0.15}
