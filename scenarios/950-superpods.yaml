# Two superpods of one Atlas 950 pod each, joined by UBoE: 128 ranks on three levels.
product: 950dt
superpods: 2
servers_per_superpod: 8
uboe: true
links:
  nic: {bandwidth: 400 Gb/s}   # one UBoE port for each NPU
