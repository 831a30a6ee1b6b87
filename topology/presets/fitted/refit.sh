#!/usr/bin/env bash
# Fits the presets in this folder to the public measurements that docs/accuracy.md lists.
# Usage, from the repository's root: topology/presets/fitted/refit.sh MEASUREMENTS
# MEASUREMENTS holds a folder for each set, with its points.csv or kernels.csv.
set -euo pipefail
shopt -s nullglob
sets=$(cd "$1" && pwd)
fitted=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$PWD
cd "$work"

build() { go -C "$root" build -o "$work/hcclsim" ./cmd/hcclsim; }
build

# take SET [SED-SCRIPT] copies a set's points under the set's name.
take() { sed -e "${2:-}" "$sets/$1/points.csv" >"$1.csv"; }

# kernels SET copies a set of MoE kernel times under the set's name.
kernels() { cp "$sets/$1/kernels.csv" "$1.csv"; }

# fit PRODUCT SERVERS [FILE...] fits the sets that are named after the product, and the files.
fit() {
  printf 'product: %s\nservers: %s\n' "$1" "$2" >topo.yaml
  ./hcclsim calibrate fit --topo topo.yaml --prior quoted --out "$fitted/$1.yaml" "$1"-*.csv "${@:3}"
}

take a2-hccltest-2to8
take a2-hccltest-small-device
take a2-profiler-eight-ranks
kernels moe-a2-deepep
fit a2 2 moe-a2-deepep.csv

# This set's alltoall rows were measured as AlltoAllV with equal counts, which AIV covers at any size.
take a3-kernel-2to32 's/^alltoall,/alltoallv,/'
take a3-kernel-broadcast-2to32
# Its allgather and reducescatter use PyTorch's list-of-tensors calls, whose extra copies are not HCCL's.
take a3-torch-16to32 '/^allgather,/d; /^reducescatter,/d'
take a3-torch-aiv-vs-aicpu '/^allgather,/d'
# Its 1 MiB rows show PyTorch's own period, which would become a floor under every call.
take a3-torch-sendrecv '/,1048576,/d'
kernels moe-a3
fit a3 8 moe-a3.csv

take a100-single-node
fit a100 1

cp "$sets/alps-gh200-allreduce/points.csv" gh200-alps-allreduce.csv
fit gh200 512

# These products start from the fits above, which are built in. Each has a dozen points from one machine, so
# most of their costs stay where they start.
build

take 910-native-allreduce
fit 910 1

take 300i-duo-allreduce
fit 300i-duo 1

# The mode of its 8-rank rows is in doubt, and two rows ran another form of the kernel than hcclsim chooses.
take 950dt-profile-2to8 '/^allreduce,8,/d; /^allreduce,2,1,1,491520,/d; /^allreduce,4,1,1,65536,/d'
kernels moe-950
fit 950dt 1 moe-950.csv
