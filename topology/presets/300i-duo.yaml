# Atlas 300I Duo (310P): two ranks on a card, which share its PCIe slot. HCCL runs within one server.
ranks_per_server: 8
max_ranks_per_server: 32
tiers:
  - {link: hccs, within: card, span: 2, per: pair}
  - {link: pcie, within: server, per: port, ranks_per_port: 2}
bandwidth:
  memory: {value: 204 GB/s, origin: quoted, source: "Yunion's gpudb: 408 GB/s a card"}
  hccs: {value: 16 GB/s, origin: guessed, source: "no figure is known; the rate that HCCL assumes for this chip"}
  pcie: {value: 32 GB/s, origin: quoted, source: "Yunion's gpudb: PCIe 4.0 x16"}
borrow_costs_from: a2
costs:
  memory.efficiency: {value: 0.368, origin: guessed, source: "copies at 75 GB/s, scaled from HCCL's constant for A3"}
  hccs.efficiency: {value: 0.85, origin: guessed, source: "the 13.6 GB/s that HCCL assumes for this chip"}
  hccs.latency: {value: 2 us, origin: guessed, source: "a little above a2"}
  pcie.efficiency: {value: 0.425, origin: quoted, source: "hcomm, device_capacity.cc: 13.6 GB/s"}
  pcie.latency: {value: 3 us, origin: guessed, source: "a little above the link on the card"}
  pcie.handshake: {value: 4 us, origin: guessed, source: "as on HCCS"}
  unaligned_copy: {value: 0, origin: guessed, source: &unseen "seen only on a2"}
  several_peers: {value: 0, origin: guessed, source: *unseen}
  unaligned_mesh: {value: 0, origin: guessed, source: *unseen}
  reduce_near_line: {value: 0, origin: guessed, source: *unseen}
  reduce_beat_link: {value: 0 GB/s, origin: guessed, source: *unseen}
  reduce_beat_inflow: {value: 0 GB/s, origin: guessed, source: *unseen}
