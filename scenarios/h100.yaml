# Eight nodes of eight H100s, to compare with: 64 ranks under NCCL.
# A node is an NVSwitch, and each GPU has a 400 Gb/s NIC.
product: h100
servers: 8
