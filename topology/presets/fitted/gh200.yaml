# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.
version: 2
product: "gh200"
sources: ["gh200-alps-allreduce.csv"]
prior: quoted
# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.
costs:
  roce.efficiency: {value: 0.946738, uncertainty: 0.0448}
  roce.latency: {value: 6.93295 us, uncertainty: 0.0319}
  nvlink.efficiency: {value: 0.750871, uncertainty: 0.0654}
  ll.start: {value: 4.91485 us, uncertainty: 0.0985}
  ll.channel_rate: {value: 8.89508 GB/s, uncertainty: 0.343}
  ll.network_rate: {value: 3.10764 GB/s, uncertainty: 0.112}
  ll128.network_hop: {value: 4.98772, uncertainty: 0.0679}
  ll128.channel_rate: {value: 10.1803 GB/s, uncertainty: 0.0736}
  simple.channel_rate: {value: 18.4297 GB/s, uncertainty: 0.108}
  duplex_channel: {value: 0.844501, uncertainty: 0.186}
# A time that is mostly set by other costs than these counts as assumed.
tested: [roce.efficiency, roce.latency, nvlink.efficiency, nvlink.latency, ll.start, ll.channel_rate, ll.network_rate, ll128.start, ll128.local_hop, ll128.network_hop, ll128.channel_rate, simple.local_hop, simple.channel_rate, duplex_channel]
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
    sweeps:
      - {ranks: 4, links: [nvlink], from_bytes: 8, to_bytes: 2097152}
      - {ranks: 8, links: [roce, nvlink], from_bytes: 65536, to_bytes: 524288}
      - {ranks: 16, links: [roce, nvlink], from_bytes: 131072, to_bytes: 131072}
    misses:
      - {ranks: 8, timing: queued, from_bytes: 131072, to_bytes: 524288, ratio: 2.61}
  - op: allreduce
    executor: "Ring/LL128"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 4294967296
    points: 30
    spread: {small: 0.35, large: 0.341}
    sweeps:
      - {ranks: 4, links: [nvlink], from_bytes: 4194304, to_bytes: 8388608}
      - {ranks: 8, links: [roce, nvlink], from_bytes: 1048576, to_bytes: 2097152}
      - {ranks: 16, links: [roce, nvlink], from_bytes: 2097152, to_bytes: 67108864}
      - {ranks: 32, links: [roce, nvlink], from_bytes: 16777216, to_bytes: 134217728}
      - {ranks: 64, links: [roce, nvlink], from_bytes: 33554432, to_bytes: 268435456}
      - {ranks: 128, links: [roce, nvlink], from_bytes: 67108864, to_bytes: 536870912}
      - {ranks: 256, links: [roce, nvlink], from_bytes: 268435456, to_bytes: 1073741824}
      - {ranks: 512, links: [roce, nvlink], from_bytes: 1073741824, to_bytes: 2147483648}
      - {ranks: 1024, links: [roce, nvlink], from_bytes: 2147483648, to_bytes: 4294967296}
      - {ranks: 2048, links: [roce, nvlink], from_bytes: 4294967296, to_bytes: 4294967296}
    misses:
      - {ranks: 32, timing: queued, from_bytes: 16777216, to_bytes: 33554432, ratio: 2.03}
  - op: allreduce
    executor: "Ring/Simple"
    levels: []
    links: [nvlink, roce]
    timings: [queued]
    most_ranks: 512
    largest_bytes: 4294967296
    points: 30
    spread: {small: 0.271, large: 0.0423}
    sweeps:
      - {ranks: 4, links: [nvlink], from_bytes: 16777216, to_bytes: 4294967296}
      - {ranks: 16, links: [roce, nvlink], from_bytes: 134217728, to_bytes: 4294967296}
      - {ranks: 32, links: [roce, nvlink], from_bytes: 268435456, to_bytes: 4294967296}
      - {ranks: 64, links: [roce, nvlink], from_bytes: 536870912, to_bytes: 4294967296}
      - {ranks: 128, links: [roce, nvlink], from_bytes: 1073741824, to_bytes: 4294967296}
      - {ranks: 256, links: [roce, nvlink], from_bytes: 2147483648, to_bytes: 4294967296}
      - {ranks: 512, links: [roce, nvlink], from_bytes: 4294967296, to_bytes: 4294967296}
  - op: allreduce
    executor: "Tree/LL"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 262144
    points: 134
    spread: {small: 0.244, large: 0.299}
    sweeps:
      - {ranks: 8, links: [roce, nvlink], from_bytes: 8, to_bytes: 32768}
      - {ranks: 16, links: [roce, nvlink], from_bytes: 8, to_bytes: 65536}
      - {ranks: 32, links: [roce, nvlink], from_bytes: 8, to_bytes: 131072}
      - {ranks: 64, links: [roce, nvlink], from_bytes: 8, to_bytes: 131072}
      - {ranks: 128, links: [roce, nvlink], from_bytes: 8, to_bytes: 131072}
      - {ranks: 256, links: [roce, nvlink], from_bytes: 8, to_bytes: 131072}
      - {ranks: 512, links: [roce, nvlink], from_bytes: 8, to_bytes: 131072}
      - {ranks: 1024, links: [roce, nvlink], from_bytes: 8, to_bytes: 262144}
      - {ranks: 2048, links: [roce, nvlink], from_bytes: 8, to_bytes: 262144}
    misses:
      - {ranks: 1024, timing: queued, from_bytes: 8, to_bytes: 64, ratio: 2.04}
  - op: allreduce
    executor: "Tree/LL128"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 268435456
    points: 70
    spread: {small: 0.327, large: 0.36}
    sweeps:
      - {ranks: 8, links: [roce, nvlink], from_bytes: 4194304, to_bytes: 67108864}
      - {ranks: 16, links: [roce, nvlink], from_bytes: 262144, to_bytes: 1048576}
      - {ranks: 32, links: [roce, nvlink], from_bytes: 262144, to_bytes: 8388608}
      - {ranks: 64, links: [roce, nvlink], from_bytes: 262144, to_bytes: 16777216}
      - {ranks: 128, links: [roce, nvlink], from_bytes: 262144, to_bytes: 33554432}
      - {ranks: 256, links: [roce, nvlink], from_bytes: 262144, to_bytes: 134217728}
      - {ranks: 512, links: [roce, nvlink], from_bytes: 262144, to_bytes: 268435456}
      - {ranks: 1024, links: [roce, nvlink], from_bytes: 524288, to_bytes: 268435456}
      - {ranks: 2048, links: [roce, nvlink], from_bytes: 524288, to_bytes: 268435456}
    misses:
      - {ranks: 8, timing: queued, from_bytes: 33554432, to_bytes: 67108864, ratio: 0.67}
      - {ranks: 256, timing: queued, from_bytes: 8388608, to_bytes: 16777216, ratio: 1.44}
      - {ranks: 512, timing: queued, from_bytes: 8388608, to_bytes: 16777216, ratio: 1.46}
      - {ranks: 1024, timing: queued, from_bytes: 8388608, to_bytes: 16777216, ratio: 1.69}
      - {ranks: 2048, timing: queued, from_bytes: 8388608, to_bytes: 16777216, ratio: 1.72}
  - op: allreduce
    executor: "Tree/Simple"
    levels: []
    links: [roce, nvlink]
    timings: [queued]
    most_ranks: 2048
    largest_bytes: 4294967296
    points: 12
    spread: {small: 0.271, large: 0.173}
    sweeps:
      - {ranks: 8, links: [roce, nvlink], from_bytes: 134217728, to_bytes: 4294967296}
      - {ranks: 512, links: [roce, nvlink], from_bytes: 536870912, to_bytes: 536870912}
      - {ranks: 1024, links: [roce, nvlink], from_bytes: 536870912, to_bytes: 1073741824}
      - {ranks: 2048, links: [roce, nvlink], from_bytes: 536870912, to_bytes: 2147483648}
