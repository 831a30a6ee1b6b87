# Two Atlas 200T A2 Box16 servers: 32 ranks.
# A server is two HCCS meshes of eight joined by PCIe, and RoCE joins the servers.
product: a2-box16
servers: 2
ranks_per_server: 16
