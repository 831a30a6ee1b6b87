# Sixteen Atlas A3 servers of one superpod: 256 ranks, all on the HCCS switches.
product: a3
servers: 16
ranks_per_server: 16   # a rank is a die: 8 packages of 2
