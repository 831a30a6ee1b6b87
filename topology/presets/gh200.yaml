# A node of four GH200s, with NVLinks of its own for each pair, and a NIC for each. `roce` stands for any RDMA network.
ranks_per_server: 4
tiers:
  - {link: nvlink, within: server, per: pair}
  - {link: roce, within: cluster, per: port}
device_memory: 96 GiB # the usual size
bandwidth:
  memory: {value: 4000 GB/s, origin: guessed, source: "general knowledge"}
  nvlink: {value: 150 GB/s, origin: quoted, source: "NVIDIA's nominal rate, one way"}
  roce: {value: 200 Gb/s, origin: guessed, source: "the usual NIC of such a node"}
borrow_costs_from: h100
