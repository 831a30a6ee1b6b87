# A node of eight A100s on an NVSwitch, and a NIC for each. `roce` stands for any RDMA network.
ranks_per_server: 8
tiers:
  - {link: nvlink, within: server, per: port}
  - {link: roce, within: cluster, per: port}
device_memory: 80 GiB # the usual size
bandwidth:
  memory: {value: 2039 GB/s, origin: quoted, source: "ai-dynamo/aiconfigurator, system files"}
  nvlink: {value: 300 GB/s, origin: quoted, source: "NVIDIA's nominal rate, one way"}
  roce: {value: 200 Gb/s, origin: guessed, source: "the usual NIC of such a node"}
costs:
  memory.efficiency: {value: 0.4, origin: guessed, source: "a copy moves each byte twice"}
  nvlink.efficiency: {value: 0.8, origin: quoted, source: &tuning "NCCL 2.30.7, src/graph/tuning.cc and topo.h"}
  nvlink.latency: {value: 0.6 us, origin: quoted, source: *tuning}
  roce.efficiency: {value: 0.96, origin: quoted, source: *tuning}
  roce.latency: {value: 5 us, origin: quoted, source: *tuning}
  ll.start: {value: 6.8 us, origin: quoted, source: *tuning}
  ll.channel_rate: {value: 3.7 GB/s, origin: guessed, source: &caps "NCCL's caps, shared among a node's channels"}
  ll.network_rate: {value: 2.5 GB/s, origin: guessed, source: *caps}
  ll128.start: {value: 14 us, origin: quoted, source: *tuning}
  ll128.local_hop: {value: 2.1, origin: quoted, source: *tuning}
  ll128.network_hop: {value: 1.7, origin: quoted, source: *tuning}
  ll128.channel_rate: {value: 10 GB/s, origin: guessed, source: *caps}
  ll128.network_rate: {value: 10 GB/s, origin: guessed, source: *caps}
  simple.start: {value: 8.4 us, origin: quoted, source: *tuning}
  simple.local_hop: {value: 6.7, origin: quoted, source: *tuning}
  simple.network_hop: {value: 2.8, origin: quoted, source: *tuning}
  simple.channel_rate: {value: 15 GB/s, origin: guessed, source: &order "an order of magnitude"}
  duplex_channel: {value: 0.3, origin: guessed, source: *order}
  copy: {value: 0.3 us, origin: guessed, source: *order}
  host_period: {value: 5 us, origin: guessed, source: *order}
  host_sync: {value: 10 us, origin: guessed, source: *order}
