# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 1
product: "gh200"
sources: ["gh200-alps-allreduce.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  roce.efficiency: {value: 0.946716, uncertainty: 0.0444}
  roce.latency: {value: 6.93031 us, uncertainty: 0.0317}
  nvlink.efficiency: {value: 0.748821, uncertainty: 0.064}
  ll.start: {value: 4.9096 us, uncertainty: 0.101}
  ll.channel_rate: {value: 8.87021 GB/s, uncertainty: 0.341}
  ll.network_rate: {value: 3.06421 GB/s, uncertainty: 0.113}
  ll128.start: {value: 14.2826 us, uncertainty: 0.409}
  ll128.network_hop: {value: 5.00507, uncertainty: 0.0697}
  ll128.network_rate: {value: 9.91126 GB/s, uncertainty: 0.0769}
  simple.channel_rate: {value: 18.1911 GB/s, uncertainty: 0.109}
  duplex_channel: {value: 0.820211, uncertainty: 0.191}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.271, large: 0.321}
covered:
  - op: allreduce
    executor: "Ring/LL"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 16
    largest_bytes: 2097152
    points: 24
    spread: {small: 0.13, large: 0.321}
  - op: allreduce
    executor: "Ring/LL128"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 4294967296
    points: 30
    spread: {small: 0.352, large: 0.388}
  - op: allreduce
    executor: "Ring/Simple"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 512
    largest_bytes: 4294967296
    points: 30
    spread: {small: 0.271, large: 0.0426}
  - op: allreduce
    executor: "Tree/LL"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 262144
    points: 134
    spread: {small: 0.243, large: 0.321}
  - op: allreduce
    executor: "Tree/LL128"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 268435456
    points: 70
    spread: {small: 0.321, large: 0.377}
  - op: allreduce
    executor: "Tree/Simple"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 4294967296
    points: 12
    spread: {small: 0.271, large: 0.177}
