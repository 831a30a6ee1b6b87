// Package workload turns the description of a job into its communicators and their calls.
//
// The counts follow the source of Megatron-LM 0.12.1, MindSpeed, DeepSpeed, PyTorch and vLLM-Ascend. Those marked †
// rest on general knowledge of the framework. None has been held against a profile of a real job.
//
// # Training
//
// m is the micro-batches in a step, L this stage's layers, v its virtual stages, T = micro_batch x sequence / cp, and
// A = T x hidden x 2 bytes. A block is an attention, a dense FFN or a split shared expert. AR, AG, RS and A2A are
// allreduce, allgather, reducescatter and alltoall.
//
//	Source              Calls                                    Bytes                  Can hide
//	TP                  2 m AR for each block                    A                      half
//	TP with SP          3 m AG and 2 m RS for each block         A                      m of each
//	Embedding           m AR; with SP, m RS and m AG             A                      no
//	Output layer        m AR; with SP, 2 m AG and m RS           A                      m of each
//	Cross-entropy       3 m AR                                   4 T                    no
//	Pipeline            2 m v sends, m fewer at either end       A, or A / tp with SP   with `pipeline`
//	Tied embeddings     1 AR between the first and last stage    their gradient         no
//	Ulysses             2 L m A2A for each of Q, K, V, output    that tensor / tp       no
//	Ring†               (3 cp - 2) L m sends                     keys and values / tp   all
//	Experts, alltoall   4 m A2A a layer; with etp, 2 m AG, RS    top-k x A / tp         with `experts`
//	Experts, allgather  2 m AG and 2 m RS a layer                etp x ep x A / tp      no
//	Scalars†            1 AR on each of dp, mp and world         4                      no
//
//	Scheme                 Gradients                Parameters  Messages                 Gradients' type
//	PyTorch ddp            AR, m times                          25 MiB                   fp32†
//	fsdp; fsdp-grad-op     RS, m times              2 m; m AG   a layer                  16-bit
//	fsdp-hybrid†           RS and the shard's AR    2 m AG      a layer                  16-bit
//	zero1; zero2           AR, once; m times        1 AG        5e8 elements             16-bit†
//	zero3                  RS, m times              2 m AG      5e8; gathers of 5e7      16-bit†
//	Megatron ddp           AR, once                             one, or buckets          fp32
//	distributed-optimizer  RS, once                 1 AG        one, or buckets          fp32
//
// Megatron makes buckets, of max(4e7, 1e6 x dp) elements, only on stage 0 with overlapped gradients. ZeRO-3's reuse of
// gathered parameters is not counted. MindSpeed's names for the expert groups match none of Megatron 0.12's, by its
// source, so those groups follow HCCL_BUFFSIZE.
//
// # Serving
//
// A pass has N tokens on each dp rank, A = N x hidden x 2 bytes, and nothing hides.
//
//	Source            Calls                                                   Bytes
//	TP                1 AR for each block and the embedding†; with SP, RS, AG A
//	Logits†           1 AG                                                    sampled rows x vocabulary x 2
//	Pipeline†         2 sends                                                 A
//	Routed experts    dispatch and combine a layer, then an AG of A on tp     top-k x A / tp; half for int8
//	Gathered experts  AG and RS on dp a layer, then an AR of A on tp          dp x A
//
// vLLM-Ascend routes with the MC2 kernels if the batch fits them: always on A3, and on A2 from ep 16 with at most 24
// experts on a rank. Otherwise A3 routes with alltoallv, and A2 gathers. SGLang† routes with DeepEP's kernels.
package workload
