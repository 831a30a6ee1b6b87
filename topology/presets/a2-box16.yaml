# Atlas 200T A2 Box16: two A2 meshes of eight, joined by each rank's PCIe port.
ranks_per_server: 16
ranks_per_module: 8
tiers:
  - {link: hccs, within: mesh, span: 8, per: pair}
  - {link: pcie, within: server, per: port}
  - {link: roce, within: cluster, per: port}
# The first chip is the default.
device_memory: 64 GiB # Ascend/msmodeling, device.py
chips:
  - {name: "910B2C", cube_cores: 24, vector_cores: 48, clock_mhz: 1800, source: &ini "hicann/runtime at 681ef761, Ascend*.ini; two vector cores for each cube core"}
bandwidth:
  memory: {value: 1600 GB/s, origin: quoted, source: "Ascend/msmodeling, device.py"}
  hccs: {value: 28 GB/s, origin: quoted, source: "Ascend/msprof, number_constant.py"}
  pcie: {value: 64 GB/s, origin: quoted, source: "hcomm, device_capacity.cc: PCIe 5.0 x16"}
  roce: {value: 200 Gb/s, origin: guessed, source: "as on a2"}
borrow_costs_from: a2
# A mesh is an A2 server, so A2's fit and evidence hold for what stays on HCCS.
share_its_fit: true
costs:
  pcie.efficiency: {value: 0.7, origin: guessed, source: "the share that Ascend/msmodeling gives other links"}
  pcie.latency: {value: 2 us, origin: guessed, source: "a little above HCCS"}
  pcie.handshake: {value: 4 us, origin: guessed, source: "as on HCCS"}
