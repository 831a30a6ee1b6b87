# Atlas A2 (910B). A server is a full mesh without a switch, so k ranks have only k-1 links each.
ranks_per_server: 8
tiers:
  - {link: hccs, within: server, per: pair}
  - {link: roce, within: cluster, per: port}
# The first chip is the default.
device_memory: 64 GiB # Ascend/msmodeling, device.py
chips:
  - {name: "910B3", cube_cores: 20, vector_cores: 40, clock_mhz: 1800, source: &ini "hicann/runtime at 681ef761, Ascend*.ini; two vector cores for each cube core"}
  - {name: "910B1", cube_cores: 24, vector_cores: 48, clock_mhz: 1850, source: *ini}
  - {name: "910B2", cube_cores: 24, vector_cores: 48, clock_mhz: 1800, source: *ini}
  - {name: "910B4", cube_cores: 20, vector_cores: 40, clock_mhz: 1500, memory: 32 GiB, source: *ini}
bandwidth:
  memory: {value: 1600 GB/s, origin: quoted, source: "Ascend/msmodeling, device.py"}
  hccs: {value: 28 GB/s, origin: quoted, source: "Ascend/msprof, number_constant.py"}
  roce: {value: 200 Gb/s, origin: quoted, source: "Ascend/msprof, number_constant.py"}
# These are where a fit starts. fitted/a2.yaml replaces those that public measurements determine.
costs:
  memory.efficiency: {value: 0.456, origin: quoted, source: "a training profile in Ascend/msinsight: copies at 730 GB/s"}
  hccs.efficiency: {value: 0.7, origin: quoted, source: "Ascend/msmodeling, device.py"}
  hccs.latency: {value: 1.5 us, origin: guessed, source: "as on 910"}
  hccs.handshake: {value: 2 us, origin: guessed, source: "twice a notify of HCCL's task_profiling.h on 910"}
  roce.efficiency: {value: 0.972, origin: quoted, source: "a training profile in Ascend/msinsight: 24.3 GB/s"}
  roce.latency: {value: 7 us, origin: guessed, source: "as on 910"}
  roce.handshake: {value: 1 us, origin: guessed, source: &notify "HCCL's task_profiling.h: a notify on 910"}
  copy: {value: 0.6 us, origin: guessed, source: "HCCL's task_profiling.h: an SDMA task on 910"}
  fork: {value: 1 us, origin: guessed, source: *notify}
  host_launch: {value: 10 us, origin: quoted, source: "Ascend/msmodeling, device.py: each collective"}
  host_period: {value: 50 us, origin: guessed, source: &order "an order of magnitude"}
  host_task: {value: 0.5 us, origin: guessed, source: *order}
  host_alltoall: {value: 0.5 us, origin: guessed, source: *order}
  host_stream: {value: 10 us, origin: guessed, source: *order}
  several_peers: {value: 0.05, origin: guessed, source: *order}
  unaligned_copy: {value: 0.3, origin: guessed, source: *order}
  unaligned_mesh: {value: 0.3, origin: guessed, source: *order}
  reduce_beat_link: {value: 0.22 GB/s, origin: guessed, source: "a link's nominal rate at 128 B"}
  reduce_beat_inflow: {value: 1.5 GB/s, origin: guessed, source: "seven links' nominal rate at 128 B"}
  reduce_near_line: {value: 0.3, origin: guessed, source: *order}
  vector_flag: {value: 0.9 us, origin: guessed, source: &a3 "about as fitted on a3"}
  vector_alltoall: {value: 3.3, origin: guessed, source: *a3}
  vector_hop: {value: 6.2 us, origin: guessed, source: *a3}
  vector_rate: {value: 37 GB/s, origin: guessed, source: *a3}
  vector_bulk: {value: 154 GB/s, origin: guessed, source: *a3}
  vector_total: {value: 306 GB/s, origin: guessed, source: *a3}
  vector_launch: {value: 1.3 us, origin: guessed, source: *a3}
  aicpu_launch: {value: 82 us, origin: guessed, source: *a3}
  aicpu_hidden: {value: 176 us, origin: guessed, source: *a3}
  host_sync: {value: 156 us, origin: guessed, source: *a3}
  exposed_task: {value: 0.32 us, origin: guessed, source: *a3}
  moe_dispatch: {value: 50 us, origin: guessed, source: *a3}
  moe_combine: {value: 25 us, origin: guessed, source: *a3}
  moe_expert: {value: 0.02 us, origin: guessed, source: &onA3 "as on a3"}
  moe_token: {value: 0.004 us, origin: guessed, source: *onA3}
  moe_dispatch_rate: {value: 135 GB/s, origin: guessed, source: &mesh "what a rank's seven links carry"}
  moe_combine_rate: {value: 135 GB/s, origin: guessed, source: *mesh}
  moe_relay: {value: 100 us, origin: guessed, source: *order}
  moe_relay_rate: {value: 135 GB/s, origin: guessed, source: *mesh}
  moe_normal_peers: {value: 0.02, origin: guessed, source: "less than on a3, as a mesh has no switch to share"}
