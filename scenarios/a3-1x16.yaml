# One Atlas A3 server: 16 ranks, all on the HCCS switches.
product: a3
servers: 1
ranks_per_server: 16   # a rank is a die: 8 packages of 2
