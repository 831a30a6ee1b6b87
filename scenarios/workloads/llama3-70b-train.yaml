# Llama-3-70B training on 64 A2 ranks, seen from a middle pipeline stage.
version: 1
topology: a2.yaml
framework: mindspeed
model: llama-3-70b
parallel: {tp: 8, sp: true, pp: 4, dp: 2}
training:
  scheme: distributed-optimizer
  sequence: 8192
  micro_batch: 1
  global_batch: 128
