#!/bin/sh
# Runs a command, and all that it starts, on the CUDA emulator in this folder.
set -eu

if [ $# -eq 0 ]; then
  echo "usage: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi

folder=$(dirname "$(realpath "$0")")
case $folder in *[:\ ]*)
  echo "$0: the loader cannot preload from a path with a space or a colon: $folder" >&2
  exit 2
esac

# A library's RPATH outranks LD_LIBRARY_PATH, but not a library of that name which is loaded already.
for name in cudart cublas cublasLt nvrtc absent_libraries; do
  LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$folder/lib$name.so
done
export LD_PRELOAD
export LD_LIBRARY_PATH="$folder/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

# PyTorch has PTX only for its newest architecture, and picks its kernels by the device's.
export CUDA_EMULATOR_ARCHITECTURE="${CUDA_EMULATOR_ARCHITECTURE:-120}"
# This makes PyTorch's linear layers call cuBLAS, and not cuBLASLt.
export DISABLE_ADDMM_CUDA_LT=1
# PyTorch would share the kernels that it compiles at run time with runs on a GPU, which keep no PTX.
export PYTORCH_KERNEL_CACHE_PATH="$folder/kernel_cache"

export TRITON_LIBCUDA_PATH="$folder/driver"
export TRITON_PTXAS_PATH="${TRITON_PTXAS_PATH:-@toolkit_programs@/ptxas}"
export TRITON_PTXAS_BLACKWELL_PATH="${TRITON_PTXAS_BLACKWELL_PATH:-@toolkit_programs@/ptxas}"

exec "$@"
