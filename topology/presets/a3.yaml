# Atlas A3 (910C). A rank is a die. The two dies of a package share an SIO link, and each has
# its own ports on the superpod's HCCS switches, which one peer can use in full.
ranks_per_server: 16
largest_superpod: 48
tiers:
  - {link: sio, within: package, span: 2, per: pair, shares_inflow: true}
  - {link: hccs, within: superpod, per: port, ports: 7, shares_inflow: true}
  - {link: roce, within: cluster, per: port}
# The first chip is the default.
device_memory: 64 GiB # Ascend/msmodeling, device.py
chips:
  - {name: "9382", cube_cores: 24, vector_cores: 48, clock_mhz: 1800, source: &ini "hicann/runtime at 681ef761, Ascend*.ini; two vector cores for each cube core"}
  - {name: "9381", cube_cores: 24, vector_cores: 48, clock_mhz: 1800, source: *ini}
  - {name: "9391", cube_cores: 24, vector_cores: 48, clock_mhz: 1850, source: *ini}
  - {name: "9392", cube_cores: 24, vector_cores: 48, clock_mhz: 1850, source: *ini}
  - {name: "9372", cube_cores: 20, vector_cores: 40, clock_mhz: 1800, source: *ini}
  - {name: "9362", cube_cores: 20, vector_cores: 40, clock_mhz: 1500, source: *ini}
bandwidth:
  memory: {value: 1600 GB/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 3.2 TB/s a package"}
  sio: {value: 270 GB/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand"}
  hccs: {value: 196 GB/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 392 GB/s a package"}
  roce: {value: 200 Gb/s, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 400 Gb/s a package"}
# These are where a fit starts. fitted/a3.yaml replaces those that public measurements determine.
costs:
  memory.efficiency: {value: 0.366, origin: quoted, source: "HCCL's device_capacity.cc: copies at 585 GB/s"}
  sio.efficiency: {value: 0.756, origin: quoted, source: "HCCL's device_capacity.cc: 204 GB/s"}
  sio.latency: {value: 1 us, origin: guessed, source: "a little below HCCS"}
  sio.handshake: {value: 1 us, origin: guessed, source: &notify "HCCL's task_profiling.h: a notify on 910"}
  hccs.efficiency: {value: 0.852, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: reads at 167 GB/s"}
  hccs.latency: {value: 1.3 us, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: a 512-byte write"}
  hccs.handshake: {value: 1 us, origin: guessed, source: *notify}
  server_hop: {value: 0.8 us, origin: quoted, source: "arXiv 2506.12708 v2, at second hand: 2.1 us between servers"}
  roce.efficiency: {value: 0.94, origin: quoted, source: "hicann/hixl, benchmarks/performance.md: 23.5 GB/s"}
  roce.latency: {value: 7 us, origin: guessed, source: "as on 910"}
  roce.handshake: {value: 1 us, origin: guessed, source: *notify}
  copy: {value: 0.6 us, origin: guessed, source: "HCCL's task_profiling.h: an SDMA task on 910"}
  fork: {value: 1 us, origin: guessed, source: *notify}
  host_launch: {value: 10 us, origin: quoted, source: "Ascend/msmodeling, device.py: each collective"}
  host_period: {value: 50 us, origin: guessed, source: &order "an order of magnitude"}
  host_task: {value: 0.5 us, origin: guessed, source: *order}
  host_stream: {value: 10 us, origin: guessed, source: *order}
  inflow: {value: 290 GB/s, origin: guessed, source: "half the rate of a local copy"}
  vector_flag: {value: 1 us, origin: guessed, source: *notify}
  vector_alltoall: {value: 1, origin: guessed, source: &twice "a second round of flags, for the counts"}
  vector_alltoall_servers: {value: 1, origin: guessed, source: *twice}
  vector_hop: {value: 5 us, origin: quoted, source: "Ascend/msmodeling, device.py: 5.5 us between servers, 0.5 us in one"}
  vector_rate: {value: 28 GB/s, origin: guessed, source: "one HCCS port"}
  vector_rate_sio: {value: 50 GB/s, origin: guessed, source: *order}
  vector_bulk: {value: 100 GB/s, origin: guessed, source: *order}
  vector_total: {value: 585 GB/s, origin: guessed, source: "the rate of a local copy"}
  vector_launch: {value: 1 us, origin: guessed, source: *order}
  aicpu_launch: {value: 100 us, origin: guessed, source: *order}
  aicpu_hidden: {value: 200 us, origin: guessed, source: *order}
  aicpu_task: {value: 1 us, origin: guessed, source: *order}
  rank_jitter: {value: 50 us, origin: guessed, source: *order}
  server_jitter: {value: 200 us, origin: guessed, source: *order}
  server_drift: {value: 200 us, origin: guessed, source: *order}
  host_sync: {value: 100 us, origin: guessed, source: *order}
  exposed_task: {value: 1 us, origin: guessed, source: *order}
  moe_dispatch: {value: 40 us, origin: guessed, source: &decode "about half of what the links leave unexplained at 128 tokens in sgl-kernel-npu's README"}
  moe_combine: {value: 20 us, origin: guessed, source: *decode}
  moe_expert: {value: 0.02 us, origin: guessed, source: &like950 "about as published times on a 950 suggest"}
  moe_token: {value: 0.004 us, origin: guessed, source: *like950}
  moe_dispatch_rate: {value: 400 GB/s, origin: guessed, source: *like950}
  moe_combine_rate: {value: 585 GB/s, origin: guessed, source: "the rate of a local copy"}
  moe_normal_peers: {value: 0.06, origin: guessed, source: "deepseek-ai/DeepEP-Ascend's README: a 950's rates from 8 to 128 ranks"}
