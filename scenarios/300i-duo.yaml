# One server of four Atlas 300I Duo cards: 8 ranks.
# The two ranks of a card share its PCIe slot. HCCL runs within one server on this product.
product: 300i-duo
ranks_per_server: 8
