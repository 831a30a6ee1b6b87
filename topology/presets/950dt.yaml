# Ascend 950DT. Eight NPUs form a mesh, and each also has ports on the superpod's Clos; both carry traffic at once.
ranks_per_server: 8
max_ranks_per_server: 16
ranks_per_module: 8
largest_superpod: 1024
tiers:
  - {link: ub_mesh, within: mesh, span: 8, per: pair}
  - {link: ub_clos, within: superpod, per: port}
  - {link: roce, within: cluster, per: port}
bandwidth:
  memory: {value: 4000 GB/s, origin: quoted, source: "Huawei's Ascend 950 white paper, at second hand"}
  ub_mesh: {value: 56 GB/s, origin: quoted, source: "Huawei's Ascend 950 white paper, at second hand"}
  ub_clos: {value: 425 GB/s, origin: quoted, source: "HCCL-VM, sim_config.json: 8 ports of 53.125 GB/s"}
  roce: {value: 200 Gb/s, origin: quoted, source: "hccl, cost_model.cc: a host NIC"}
borrow_costs_from: a3
costs:
  memory.efficiency: {value: 0.35, origin: quoted, source: "hccl, cost_model.cc: copies at 1400 GB/s"}
  ub_mesh.efficiency: {value: 0.85, origin: quoted, source: &table "hccl, cost_table.cc, read as a latency and a rate"}
  ub_mesh.latency: {value: 1.4 us, origin: quoted, source: &step "hccl, cost_table.cc: 4.2 us for a step, which is two flags and a copy"}
  ub_clos.efficiency: {value: 0.835, origin: quoted, source: *table}
  ub_clos.latency: {value: 1.4 us, origin: quoted, source: *step}
  ub_mesh.handshake: {value: 1 us, origin: quoted, source: &notify "HCCL-VM, sim_config.json: a remote notify or wait"}
  ub_clos.handshake: {value: 1 us, origin: quoted, source: *notify}
  vector_launch: {value: 4.4 us, origin: guessed, source: "as on a3, with the two thirds of that step that a kernel's one latency leaves"}
  fork: {value: 0.03 us, origin: quoted, source: "HCCL-VM, sim_config.json: a local notify or wait"}
  moe_dispatch: {value: 5 us, origin: guessed, source: &order "an order of magnitude"}
  moe_combine: {value: 5 us, origin: guessed, source: *order}
