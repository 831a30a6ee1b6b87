# DeepSeek-V3 W8A8 prefill under vLLM-Ascend on 16 A3 dies. The draft layer and the logits are left out.
version: 1
topology: a3-1x16.yaml
framework: vllm
model: deepseek-v3
parallel: {tp: 8, dp: 2, ep: 16}
serving:
  phase: prefill
  max_num_batched_tokens: 8192
  max_num_seqs: 32
  dispatch: int8
  logits: false
