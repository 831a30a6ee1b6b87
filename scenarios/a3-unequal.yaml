# Two Atlas A3 superpods that give a job 4 and 3 servers: 112 ranks.
# HCCL recuts unequal superpods into equal ones, here of one server each, so that all traffic
# between servers goes over RoCE. AHC keeps HCCS in use, but is safe only for single communicators.
product: a3
superpods: 2
servers_per_superpod: [4, 3]
