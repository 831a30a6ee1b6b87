# Atlas A3 (910C). A rank is a die. The two dies of a package share an SIO link, and each has
# its own ports on the superpod's HCCS switches, which one peer can use in full.
ranks_per_server: 16
largest_superpod: 48
tiers:
  - {link: sio, within: package, span: 2, per: pair}
  - {link: hccs, within: superpod, per: port, ports: 7}
  - {link: roce, within: cluster, per: port}
bandwidth:
  memory: {value: 1600 GB/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 3.2 TB/s a package"}
  sio: {value: 270 GB/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand"}
  hccs: {value: 196 GB/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 392 GB/s a package"}
  roce: {value: 200 Gb/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 400 Gb/s a package"}
# An estimate comes from a closed-form fit to public A3 measurements. It counts as a guess until it is fitted on the engine.
costs:
  memory.efficiency: {value: 0.4375, origin: guessed, source: "estimate from public A3 measurements: copies at 700 GB/s"}
  sio.efficiency: {value: 0.567, origin: guessed, source: "estimate from public A3 measurements: 153 GB/s"}
  sio.latency: {value: 1 us, origin: guessed, source: "a little below HCCS"}
  sio.handshake: {value: 1.5 us, origin: guessed, source: "as on HCCS"}
  hccs.efficiency: {value: 0.765, origin: guessed, source: "estimate from public A3 measurements: 150 GB/s"}
  hccs.latency: {value: 1.3 us, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: a 512-byte write"}
  hccs.handshake: {value: 1.5 us, origin: guessed, source: &step "a share of the estimated 7 us ring step, whose parts the data cannot separate"}
  roce.efficiency: {value: 0.96, origin: guessed, source: "the 910's 12 of 12.5 GB/s"}
  roce.latency: {value: 7 us, origin: guessed, source: "as on 910"}
  roce.handshake: {value: 7 us, origin: guessed, source: "one RDMA latency"}
  server_hop: {value: 0.8 us, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 2.1 us between servers"}
  copy: {value: 1.1 us, origin: guessed, source: *step}
  fork: {value: 0.4 us, origin: guessed, source: *step}
  inflow: {value: 239 GB/s, origin: guessed, source: &estimate "estimate from public A3 measurements"}
  vector_flag: {value: 1.05 us, origin: guessed, source: *estimate}
  vector_hop: {value: 3.3 us, origin: guessed, source: "estimate from public A3 measurements: 4.1 us with server_hop"}
  vector_rate: {value: 19.4 GB/s, origin: guessed, source: *estimate}
  vector_rate_sio: {value: 47.8 GB/s, origin: guessed, source: *estimate}
  vector_bulk: {value: 91 GB/s, origin: guessed, source: *estimate}
  host_launch: {value: 7 us, origin: guessed, source: "as on a2"}
  vector_launch: {value: 0.8 us, origin: guessed, source: "estimate from public A3 measurements: 2.1 us with the link's latency"}
  aicpu_launch: {value: 74 us, origin: guessed, source: *estimate}
  aicpu_hidden: {value: 174 us, origin: guessed, source: *estimate}
  host_period: {value: 129 us, origin: guessed, source: &torch "estimate from public A3 measurements through PyTorch"}
  host_task: {value: 1.17 us, origin: guessed, source: "as on a2"}
  host_sync: {value: 157 us, origin: guessed, source: *torch}
  exposed_task: {value: 0.58 us, origin: guessed, source: "an estimated 5.8 us a step, taken as ten tasks"}
