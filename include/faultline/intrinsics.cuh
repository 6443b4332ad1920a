// CUDA's atomics and cache-hint accesses, for checked pointers: atomicAdd(p + i, v), __ldg(p).
//
// Each checks one element, and then calls the function that a raw pointer would have got: CUDA's,
// or the user's overload of it. Call __ldg and the other cache hints without `::`.
#pragma once

#include <faultline/detail/pointer/hidden_overloads.hpp>
#include <faultline/detail/pointer/raw_atomics.cuh>
#include <faultline/pointer.hpp>

#if FAULTLINE_ANY_CHECK

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The default type of an atomic's or a store's value. A value normally keeps its own type, so that
// overloads are chosen as they are for a raw pointer. But a value in braces has no type to deduce.
template <class T>
using value_for = typename ptr<T>::value_type;

template <access_kind Access, class T>
__device__ __forceinline__ T* checked_element(const ptr<T>& p, const site& where) {
  return detail::state_of(p).template element<T, Access>(0, where);
}

namespace checked_pointer {

#define FAULTLINE_DETAIL_LOAD(name)                                           \
  template <class T>                                                          \
  __device__ __forceinline__ auto name(ptr<T> p, site where = site::here()) { \
    using ::name;                                                             \
    return name(detail::checked_element<access_kind::read>(p, where));        \
  }

#define FAULTLINE_DETAIL_STORE(name)                                                       \
  template <class T, class Value = value_for<T>>                                           \
  __device__ __forceinline__ auto name(ptr<T> p, Value value, site where = site::here()) { \
    using ::name;                                                                          \
    return name(detail::checked_element<access_kind::write>(p, where),                     \
                static_cast<stored_t<Value>>(value));                                      \
  }

// These names are reserved, so no user's function has them, and it is safe for argument-dependent
// lookup to find ours.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
FAULTLINE_DETAIL_LOAD(__ldg)
#if defined(__NVCC__) || defined(__CUDACC_RTC__)  // clang's CUDA headers lack most of these.
FAULTLINE_DETAIL_LOAD(__ldca)
FAULTLINE_DETAIL_LOAD(__ldcg)
FAULTLINE_DETAIL_LOAD(__ldcs)
FAULTLINE_DETAIL_LOAD(__ldcv)
FAULTLINE_DETAIL_LOAD(__ldlu)
FAULTLINE_DETAIL_STORE(__stcg)
FAULTLINE_DETAIL_STORE(__stcs)
FAULTLINE_DETAIL_STORE(__stwb)
FAULTLINE_DETAIL_STORE(__stwt)
#endif
// NOLINTEND(bugprone-reserved-identifier)
#undef FAULTLINE_DETAIL_LOAD
#undef FAULTLINE_DETAIL_STORE

FAULTLINE_DETAIL_ATOMICS(FAULTLINE_DETAIL_ERROR_IF_HIDDEN)

}  // namespace checked_pointer
}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail

// atomicAdd and the other atomics of one value, for an fl::ptr. Each faults unless the element is
// in bounds and aligned. They are global: detail/pointer/hidden_overloads.hpp says why.
#define FAULTLINE_DETAIL_DEFINE(name)                                    \
  template <class T, class Value = faultline::detail::value_for<T>>      \
  __device__ __forceinline__ auto name(                                  \
      faultline::ptr<T> p, Value value,                                  \
      faultline::detail::site where = faultline::detail::site::here()) { \
    namespace detail = faultline::detail;                                \
    return detail::call_atomic<detail::raw_atomics::name##_overloads>(   \
        p, where, static_cast<detail::stored_t<Value>>(value));          \
  }
FAULTLINE_DETAIL_ATOMICS_OF_ONE_VALUE(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

// atomicCAS for an fl::ptr. It faults unless the element is in bounds and aligned.
#define FAULTLINE_DETAIL_DEFINE(name)                                    \
  template <class T, class Expected = faultline::detail::value_for<T>,   \
            class Value = faultline::detail::value_for<T>>               \
  __device__ __forceinline__ auto name(                                  \
      faultline::ptr<T> p, Expected expected, Value value,               \
      faultline::detail::site where = faultline::detail::site::here()) { \
    namespace detail = faultline::detail;                                \
    return detail::call_atomic<detail::raw_atomics::name##_overloads>(   \
        p, where, static_cast<detail::stored_t<Expected>>(expected),     \
        static_cast<detail::stored_t<Value>>(value));                    \
  }
FAULTLINE_DETAIL_EACH_SCOPE(FAULTLINE_DETAIL_DEFINE, atomicCAS)
#undef FAULTLINE_DETAIL_DEFINE

#endif

#include <faultline/detail/runtime/unless_separate.hpp>
