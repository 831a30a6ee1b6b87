export HCCL_BUFFSIZE=512
vllm serve Qwen/Qwen3-30B-A3B --tensor-parallel-size 2 --enable-expert-parallel --max-num-seqs 512 --enforce-eager
