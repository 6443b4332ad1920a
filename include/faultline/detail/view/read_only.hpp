// How the option fl::read_only gets its read-only loads.
//
// nvcc applies a __restrict__ to the whole kernel argument that its pointer came from. That is
// right for a view that the host made. It is wrong if the kernel makes the view from part of an
// argument, and writes another part. So only a view that the host made has an argument's pointer.
#pragma once

#include <faultline/detail/core/address.hpp>

namespace faultline::detail {

// data + offset, marked __restrict__. It needs a function of its own: nvcc ignores __restrict__ on
// a member, inside `if constexpr`, and on a local pointer to which the same function adds no
// offset.
//
// Use it only for const elements. nvcc would assume that two such references to one writable
// element do not alias.
template <class T, class Offset>
FAULTLINE_INLINE T* read_only_element(T* data, Offset offset) {
  T* __restrict restricted = data;
  return restricted + offset;
}

// The same address, which in a kernel is the output of an asm statement. No compiler may assume
// anything of where that came from, and ptxas then removes the move. nvcc decides the branch as it
// compiles, which keeps the loads of global memory from becoming generic ones.
//
// A flag in the view cannot replace this. nvcc 13 for sm_120 acts on a __restrict__ in a branch
// that is never taken, and for sm_90 gives no read-only load through a choice of pointers.
template <class T>
FAULTLINE_INLINE T* unrelated_to_arguments(T* data) {
#ifdef __CUDA_ARCH__
  if (__isGlobal(as_bytes(data))) {
    size_t address = __cvta_generic_to_global(as_bytes(data));
    asm("mov.b64 %0, %0;" : "+l"(address));
    return static_cast<T*>(__cvta_global_to_generic(address));
  }
  asm("mov.b64 %0, %0;" : "+l"(data));
#endif
  return data;
}

}  // namespace faultline::detail
