# One Ascend 950DT server: 8 ranks in a full mesh, each also with 8 ports on the Clos.
product: 950dt
servers: 1
