# Four servers of four Atlas 300T Pro cards: 16 ranks.
# PCIe joins the cards of a server, and each card has its own RoCE port.
product: 300t-pro
servers: 4
ranks_per_server: 4
