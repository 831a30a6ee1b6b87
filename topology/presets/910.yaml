# Atlas training series (Ascend 910): two HCCS meshes of four, joined by each rank's PCIe port.
ranks_per_server: 8
ranks_per_module: 4
tiers:
  - {link: hccs, within: mesh, span: 4, per: pair}
  - {link: pcie, within: server, per: port}
  - {link: roce, within: cluster, per: port}
device_memory: 32 GiB # the usual size
bandwidth:
  memory: {value: 1200 GB/s, origin: quoted, source: "Huawei product pages, at second hand"}
  hccs: {value: 240 Gb/s, origin: quoted, source: "Hot Chips 2019, at second hand; the direction is not stated"}
  pcie: {value: 32 GB/s, origin: quoted, source: "Hot Chips 2019, at second hand: PCIe 4.0 x16"}
  roce: {value: 100 Gb/s, origin: quoted, source: "Ascend/msprof, number_constant.py"}
borrow_costs_from: a2
costs:
  memory.efficiency: {value: 0.367, origin: guessed, source: "copies at 440 GB/s, scaled from HCCL's constant for A3"}
  hccs.efficiency: {value: 0.6, origin: quoted, source: "Ascend/msprof, number_constant.py: 18 GB/s; HCCL assumes 10"}
  hccs.latency: {value: 1.5 us, origin: quoted, source: "hcomm, task_profiling.h: an SDMA task"}
  pcie.efficiency: {value: 0.603, origin: quoted, source: "hcomm, task_profiling.h: 19.3 GB/s"}
  pcie.latency: {value: 1.5 us, origin: guessed, source: "as on HCCS"}
  pcie.handshake: {value: 4 us, origin: guessed, source: "as on HCCS"}
  roce.efficiency: {value: 0.96, origin: quoted, source: "hcomm, task_profiling.h: 12 GB/s"}
  roce.latency: {value: 7 us, origin: quoted, source: "hcomm, task_profiling.h"}
  unaligned_copy: {value: 0, origin: guessed, source: &unseen "seen only on a2"}
  several_peers: {value: 0, origin: guessed, source: *unseen}
  unaligned_mesh: {value: 0, origin: guessed, source: *unseen}
  reduce_near_line: {value: 0, origin: guessed, source: *unseen}
  reduce_beat_link: {value: 0 GB/s, origin: guessed, source: *unseen}
  reduce_beat_inflow: {value: 0 GB/s, origin: guessed, source: *unseen}
