# DeepSeek-V3 W8A8 decode under vLLM-Ascend on 32 A3 dies. The draft layer is left out.
version: 1
topology: a3-2x16.yaml
framework: vllm
model: deepseek-v3
parallel: {dp: 32, ep: 32}
serving:
  phase: decode
  max_num_seqs: 32
  speculative_tokens: 1
  dispatch: int8
