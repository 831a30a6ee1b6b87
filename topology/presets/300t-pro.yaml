# Atlas 300T Pro: one Ascend 910 on a card with its own NIC. Cards have no HCCS between them.
ranks_per_server: 8
ranks_per_module: 1
tiers:
  - {link: pcie, within: server, per: port}
  - {link: roce, within: cluster, per: port}
device_memory: 32 GiB # the usual size
bandwidth:
  memory: {value: 1200 GB/s, origin: guessed, source: "as on 910"}
  pcie: {value: 32 GB/s, origin: quoted, source: "Yunion's gpudb: PCIe 4.0 x16"}
  roce: {value: 100 Gb/s, origin: quoted, source: "Yunion's gpudb"}
borrow_costs_from: 910
