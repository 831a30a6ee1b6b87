# Two Atlas A2 servers: 16 ranks.
product: a2
servers: 2
ranks_per_server: 8
