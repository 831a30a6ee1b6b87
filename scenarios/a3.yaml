# Two Atlas A3 superpods of four servers: 128 ranks.
# HCCS joins the ranks of a superpod, and RoCE joins the superpods.
product: a3
superpods: 2
servers_per_superpod: 4
ranks_per_server: 16   # a rank is a die: 8 packages of 2
