# Qwen3-0.6B under PyTorch DDP on two A2 servers: fp32 gradients in 25 MiB buckets.
version: 1
topology: a2-2x8.yaml
framework: pytorch
model: qwen3-0.6b
parallel: {dp: 16}
training:
  scheme: ddp
  sequence: 2048
  micro_batch: 4
