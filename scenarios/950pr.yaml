# Two Ascend 950PR servers: 16 ranks. Each server is a full mesh, and the Clos joins all ranks.
product: 950pr
servers: 2
