// The check that a pointer is in the memory that an instruction needs. The instruction would drop
// the high bits of any other address, and access memory that has nothing to do with it.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// A raw pointer is not checked.
template <memory_space Needed, class T>
__device__ __forceinline__ void check_space(T* /*raw*/, const site& /*where*/) {}

#if FAULTLINE_ANY_CHECK

// True also for the shared memory of another block of the cluster.
__device__ __forceinline__ bool is_shared(const void* address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return __isShared(address) || __isClusterShared(address);
#else
  return __isShared(address);
#endif
}

template <memory_space Needed, class T>
__device__ __forceinline__ void check_space(const ptr<T>& p, const site& where) {
  const pointer_state state = detail::state_of(p).formed_before(where);
  const bool is_right = Needed == memory_space::shared
                            ? is_shared(state.address)
                            : !__isShared(state.address) && !__isLocal(state.address);
  if (!check_bounds || is_right) return;
  constexpr auto spec = packed_spec::of(check_spec{check_type::address_space}.with_numbers(1));
  report_fault({where, state.binding, nullptr, state.formed_file}, fault_kind::wrong_space, spec,
               state.address, [&](raw_fault& raw) {
                 raw.set_numbers(static_cast<int>(Needed));
                 raw.buffer.formed_line = state.formed_line;
               });
}

#endif

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
