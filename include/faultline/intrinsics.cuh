// CUDA's atomics and cache-hint accesses, for checked pointers: atomicAdd(p + i, v), __ldg(p).
//
// Argument-dependent lookup finds these, so the calls must not be qualified. Each checks one
// element and then calls CUDA's function of the same name.
#pragma once

#include <faultline/pointer.hpp>

#if FAULTLINE_ANY_CHECK

namespace faultline::detail {
inline namespace FAULTLINE_MODE {
namespace checked_pointer {

// A value is passed on with its own type, so that overloads are chosen as they are for a raw
// pointer. A value in braces has no type, and gets this one.
template <class T>
using value_for = typename ptr<T>::value_type;

#define FAULTLINE_DETAIL_LOAD(name)                                            \
  template <class T>                                                           \
  __device__ __forceinline__ auto name(ptr<T> p, site where = site::here()) {  \
    using ::name;                                                              \
    return name(state_of(p).template element<T, access_kind::read>(0, where)); \
  }

#define FAULTLINE_DETAIL_WRITE(name)                                                   \
  template <class T, class V = value_for<T>>                                           \
  __device__ __forceinline__ auto name(ptr<T> p, V value, site where = site::here()) { \
    using ::name;                                                                      \
    return name(state_of(p).template element<T, access_kind::write>(0, where), value); \
  }

#define FAULTLINE_DETAIL_COMPARE_AND_SWAP(name)                                                    \
  template <class T, class E = value_for<T>, class V = value_for<T>>                               \
  __device__ __forceinline__ auto name(ptr<T> p, E expected, V value, site where = site::here()) { \
    using ::name;                                                                                  \
    return name(state_of(p).template element<T, access_kind::write>(0, where), expected, value);   \
  }

#define FAULTLINE_DETAIL_ATOMIC(define, name) \
  define(name) define(name##_block) define(name##_system)

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
FAULTLINE_DETAIL_LOAD(__ldg)
#if defined(__NVCC__) || defined(__CUDACC_RTC__)  // clang's CUDA headers lack most of these.
FAULTLINE_DETAIL_LOAD(__ldca)
FAULTLINE_DETAIL_LOAD(__ldcg)
FAULTLINE_DETAIL_LOAD(__ldcs)
FAULTLINE_DETAIL_LOAD(__ldcv)
FAULTLINE_DETAIL_LOAD(__ldlu)
FAULTLINE_DETAIL_WRITE(__stcg)
FAULTLINE_DETAIL_WRITE(__stcs)
FAULTLINE_DETAIL_WRITE(__stwb)
FAULTLINE_DETAIL_WRITE(__stwt)
#endif
// NOLINTEND(bugprone-reserved-identifier)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicAdd)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicSub)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicExch)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicMin)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicMax)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicInc)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicDec)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicAnd)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicOr)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_WRITE, atomicXor)
FAULTLINE_DETAIL_ATOMIC(FAULTLINE_DETAIL_COMPARE_AND_SWAP, atomicCAS)

#undef FAULTLINE_DETAIL_LOAD
#undef FAULTLINE_DETAIL_WRITE
#undef FAULTLINE_DETAIL_COMPARE_AND_SWAP
#undef FAULTLINE_DETAIL_ATOMIC

}  // namespace checked_pointer
}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail

#endif

#include <faultline/detail/runtime/unless_separate.hpp>
