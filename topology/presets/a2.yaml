# Atlas A2 (910B). A server is a full mesh without a switch, so k ranks have only k-1 links each.
ranks_per_server: 8
tiers:
  - {link: hccs, within: server, per: pair}
  - {link: roce, within: cluster, per: port}
bandwidth:
  memory: {value: 1600 GB/s, origin: quoted, source: "Ascend/msmodeling, device.py"}
  hccs: {value: 28 GB/s, origin: quoted, source: "Ascend/msprof, number_constant.py"}
  roce: {value: 200 Gb/s, origin: quoted, source: "Ascend/msprof, number_constant.py"}
# An estimate comes from a closed-form fit to public A2 measurements. It counts as a guess until it is fitted on the engine.
costs:
  memory.efficiency: {value: 0.625, origin: guessed, source: "estimate from public A2 measurements: copies at 1000 GB/s, though 650 fits as well"}
  hccs.efficiency: {value: 0.668, origin: guessed, source: "estimate from public A2 measurements: 18.7 GB/s"}
  hccs.latency: {value: 1.5 us, origin: guessed, source: "as on 910"}
  hccs.handshake: {value: 5.25 us, origin: guessed, source: &phase "a share of the estimated 13.5 us mesh phase, whose parts the data cannot separate"}
  roce.efficiency: {value: 0.96, origin: guessed, source: "the 910's 12 of 12.5 GB/s"}
  roce.latency: {value: 7 us, origin: guessed, source: "as on 910"}
  roce.handshake: {value: 7 us, origin: guessed, source: "one RDMA latency"}
  copy: {value: 1.5 us, origin: guessed, source: *phase}
  fork: {value: 1.125 us, origin: guessed, source: "estimate from public A2 measurements: 4.5 us a peer, in four forks and joins"}
  unaligned_copy: {value: 0.23, origin: guessed, source: &estimate "estimate from public A2 measurements"}
  unaligned_mesh: {value: 0.57, origin: guessed, source: *estimate}
  reduce_beat_link: {value: 0.23 GB/s, origin: guessed, source: *estimate}
  reduce_beat_inflow: {value: 0.8 GB/s, origin: guessed, source: *estimate}
  vector_flag: {value: 1.05 us, origin: guessed, source: &a3 "as on a3"}
  vector_hop: {value: 3.3 us, origin: guessed, source: *a3}
  vector_rate: {value: 19.4 GB/s, origin: guessed, source: *a3}
  vector_bulk: {value: 91 GB/s, origin: guessed, source: *a3}
  host_launch: {value: 7 us, origin: guessed, source: *estimate}
  vector_launch: {value: 0.8 us, origin: guessed, source: *a3}
  aicpu_launch: {value: 74 us, origin: guessed, source: *a3}
  aicpu_hidden: {value: 174 us, origin: guessed, source: *a3}
  host_period: {value: 44 us, origin: guessed, source: *estimate}
  host_task: {value: 1.17 us, origin: guessed, source: *estimate}
  host_sync: {value: 157 us, origin: guessed, source: *a3}
  exposed_task: {value: 0.58 us, origin: guessed, source: *a3}
