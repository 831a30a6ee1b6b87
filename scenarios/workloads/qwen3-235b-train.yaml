# Qwen3-235B-A22B training on 256 A3 dies, seen from a middle pipeline stage.
# The degrees, batch and overlaps are those of MindSpeed-LLM's recipe, without its recomputation.
# So it does not fit the devices; `hcclsim layout` finds layouts that do.
version: 1
topology: a3-16x16.yaml
framework: mindspeed
model: qwen3-235b-a22b
parallel: {pp: 4, virtual_stages: 3, ep: 32, dp: 64}
training:
  scheme: distributed-optimizer
  sequence: 4096
  micro_batch: 1
  global_batch: 1024
  padded_layers: 96
  dispatcher: alltoall
  overlap: [gradients, parameters, experts]
