product: a2
ranks_per_server: 2
