// Checks an atomic's element, and then calls the overload that a raw pointer would have got at the
// user's line. That is CUDA's, or a global one of the user's, which may be declared after this
// header.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>

#if FAULTLINE_ANY_CHECK

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.

// These expand to each(name) for a list of atomics: one atomic in its three scopes, all those that
// take one value, and all of them.
#define FAULTLINE_DETAIL_EACH_SCOPE(each, name) each(name) each(name##_block) each(name##_system)
#define FAULTLINE_DETAIL_ATOMICS_OF_ONE_VALUE(each) \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicAdd)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicSub)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicExch)     \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicMin)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicMax)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicInc)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicDec)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicAnd)      \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicOr)       \
  FAULTLINE_DETAIL_EACH_SCOPE(each, atomicXor)
#define FAULTLINE_DETAIL_ATOMICS(each) \
  FAULTLINE_DETAIL_ATOMICS_OF_ONE_VALUE(each) FAULTLINE_DETAIL_EACH_SCOPE(each, atomicCAS)

namespace faultline::detail {

// The result type of the catch-all overloads below.
struct no_exact_match {};

// For each atomic, NAME_overloads::call makes an unqualified call. Its with_catch_all is never
// called: it resolves the same call against a template that accepts anything. That template loses
// only to an exact match declared before this header, so a result of no_exact_match means there is
// none.
#define FAULTLINE_DETAIL_DEFINE(name)                                                            \
  namespace catch_all {                                                                          \
  using ::name;                                                                                  \
  template <class Pointer, class... Value>                                                       \
  __device__ no_exact_match name(Pointer, Value...);                                             \
  }                                                                                              \
  struct name##_overloads {                                                                      \
    template <class... Argument>                                                                 \
    static __device__ auto with_catch_all(Argument... given)                                     \
        -> decltype(catch_all::name(given...));                                                  \
    template <class... Argument>                                                                 \
    static __device__ __forceinline__ auto call(Argument... given) -> decltype(name(given...)) { \
      return name(given...);                                                                     \
    }                                                                                            \
  };
namespace raw_atomics {
FAULTLINE_DETAIL_ATOMICS(FAULTLINE_DETAIL_DEFINE)
}  // namespace raw_atomics
#undef FAULTLINE_DETAIL_DEFINE

// NOLINTEND(bugprone-macro-parentheses)

inline namespace FAULTLINE_MODE {

// A pointer argument whose type makes argument-dependent lookup search the global namespace,
// because uint3 is declared there. That finds overloads which are declared after this header. It
// converts to both T* and fl::ptr<T>, since those are one type in a release build, but a template
// can deduce neither from it.
template <class T, class Global = ::uint3>
struct pointer_with_global_lookup {
  T* raw;
  const ptr<T>& checked;

  __device__ __forceinline__ operator T*() const { return raw; }
  __device__ __forceinline__ operator ptr<T>() const { return checked; }
};

// A type that no user knows. If an atomic accepts a pointer to it, the user has a template for any
// T*.
template <class Global = ::uint3>
struct unknown_element {};

template <class Overloads, class... Argument>
__device__ auto can_call(int, Argument... given)
    -> decltype(Overloads::call(given...), stl::true_type{});
template <class Overloads, class... Argument>
__device__ stl::false_type can_call(long, Argument... given);

// Checks p's element and calls the atomic. An exact match declared before this header is called
// directly. Otherwise later overloads are searched too, unless one is a template for any T*: that
// could be the best match for a raw pointer, but cannot be ranked here, so it is a compile error.
template <class Overloads, class T, class... Value>
__device__ __forceinline__ auto call_atomic(const ptr<T>& p, const site& where, Value... values) {
  T* const raw = detail::state_of(p).template element<T, access_kind::write>(0, where);
  if constexpr (stl::is_same_v<decltype(Overloads::with_catch_all(raw, values...)),
                               no_exact_match>) {
    const pointer_with_global_lookup<T> pointer{raw, p};
    if constexpr (decltype(detail::can_call<Overloads>(0, pointer, values...))::value) {
      using Unknown = unknown_element<>*;
      static_assert(!decltype(detail::can_call<Overloads>(0, Unknown{}, values...))::value,
                    "faultline: your template for this atomic may be the best match. Declare it "
                    "before Faultline's header, or pass fl::checked_raw(p, 1).");
      return Overloads::call(pointer, values...);
    } else {
      return Overloads::call(raw, values...);
    }
  } else {
    return Overloads::call(raw, values...);
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail

#endif
