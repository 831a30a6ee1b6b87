# One full Atlas A3 superpod (CloudMatrix384): 768 ranks, all on the HCCS switches.
product: a3
servers: 48
ranks_per_server: 16   # a rank is a die: 8 packages of 2
