#!/bin/bash
# Qwen3-32B on eight Atlas A2 servers.
TP=8
PP=4

torchrun --nnodes 8 --nproc_per_node 8 pretrain_gpt.py \
    --tensor-model-parallel-size $TP --pipeline-model-parallel-size $PP --sequence-parallel \
    --micro-batch-size 1 --global-batch-size 128 --seq-length 4096 \
    --recompute-granularity full --recompute-method uniform --recompute-num-layers 1 \
    --num-layers 64 --hidden-size 5120 --ffn-hidden-size 25600 --vocab-size 151936 \
    --num-attention-heads 64 --kv-channels 128 --group-query-attention --num-query-groups 8 --qk-layernorm \
    --swiglu --normalization RMSNorm --untie-embeddings-and-output-weights --bf16 \
    --attention-dropout 0 --hidden-dropout 0 \
    --use-flash-attn --use-fused-rmsnorm --use-fused-swiglu --use-fused-rotary-pos-emb \
    --use-distributed-optimizer --overlap-grad-reduce
