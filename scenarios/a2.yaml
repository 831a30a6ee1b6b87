# Eight Atlas A2 servers: 64 ranks.
# A server is an HCCS mesh with one link for each pair, and RoCE joins the servers.
product: a2
servers: 8
ranks_per_server: 8
