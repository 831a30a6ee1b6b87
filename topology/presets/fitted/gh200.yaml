# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "gh200"
sources: ["gh200-alps-allreduce.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  roce.efficiency: {value: 0.946738, uncertainty: 0.0448}
  roce.latency: {value: 6.93296 us, uncertainty: 0.0319}
  nvlink.efficiency: {value: 0.750871, uncertainty: 0.0654}
  ll.start: {value: 4.91489 us, uncertainty: 0.0986}
  ll.channel_rate: {value: 8.89581 GB/s, uncertainty: 0.343}
  ll.network_rate: {value: 3.10901 GB/s, uncertainty: 0.112}
  ll128.network_hop: {value: 4.98721, uncertainty: 0.0679}
  ll128.channel_rate: {value: 10.1837 GB/s, uncertainty: 0.0736}
  simple.channel_rate: {value: 18.4369 GB/s, uncertainty: 0.108}
  duplex_channel: {value: 0.845225, uncertainty: 0.186}
# Four in five held-out measurements were within this relative distance: under 16 MiB, and from it.
spread: {small: 0.271, large: 0.299}
covered:
  - op: allreduce
    executor: "Ring/LL"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 16
    largest_bytes: 2097152
    points: 24
    spread: {small: 0.13, large: 0.299}
  - op: allreduce
    executor: "Ring/LL128"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 4294967296
    points: 30
    spread: {small: 0.35, large: 0.341}
  - op: allreduce
    executor: "Ring/Simple"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 512
    largest_bytes: 4294967296
    points: 30
    spread: {small: 0.271, large: 0.0423}
  - op: allreduce
    executor: "Tree/LL"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 262144
    points: 134
    spread: {small: 0.244, large: 0.299}
  - op: allreduce
    executor: "Tree/LL128"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 268435456
    points: 70
    spread: {small: 0.327, large: 0.36}
  - op: allreduce
    executor: "Tree/Simple"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 4294967296
    points: 12
    spread: {small: 0.271, large: 0.173}
