# A textbook network: one rank and one NIC to a server, and no cost but the link's latency and bandwidth.
ranks_per_server: 1
tiers:
  - {link: roce, within: cluster, per: port}
bandwidth:
  memory: {value: 1e12 GB/s, origin: guessed, source: "so fast that local work is free"}
  roce: {value: 200 Gb/s, origin: guessed, source: "a common NIC"}
costs:
  memory.efficiency: {value: 1, origin: guessed, source: "an ideal memory"}
  roce.efficiency: {value: 1, origin: guessed, source: "an ideal link"}
  roce.latency: {value: 7 us, origin: guessed, source: "as on 910"}
