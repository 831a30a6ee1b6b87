# Four Ascend 910 servers: 32 ranks.
# A server is two HCCS meshes of four joined by PCIe, and RoCE joins the servers.
product: 910
servers: 4
ranks_per_server: 8
