// Calls the atomic that a raw pointer would get at the user's own line: CUDA's, or a global
// overload of the user's, which may be declared after this header.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>

#if FAULTLINE_ANY_CHECK

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.

// These call each(name) for every atomic of its kind.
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

// What a `rival` gives. It loses only to an exact match that is declared by now.
struct no_exact_match {};

#define FAULTLINE_DETAIL_DEFINE(name)                                                            \
  namespace rival {                                                                              \
  using ::name;                                                                                  \
  template <class Pointer, class... Value>                                                       \
  __device__ no_exact_match name(Pointer, Value...);                                             \
  }                                                                                              \
  struct name##_overloads {                                                                      \
    template <class... Argument>                                                                 \
    static __device__ auto with_rival(Argument... given) -> decltype(rival::name(given...));     \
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

// This leads argument-dependent lookup to the global namespace, where uint3 is, and so to functions
// that are declared after this header. They may take a T* or an fl::ptr<T>, which is one type in a
// release build, but no template can deduce either from it.
template <class T, class Global = ::uint3>
struct pointer_with_global_lookup {
  T* raw;
  const ptr<T>& checked;

  __device__ __forceinline__ operator T*() const { return raw; }
  __device__ __forceinline__ operator ptr<T>() const { return checked; }
};

// An element that only a template for any T* can take.
template <class Global = ::uint3>
struct unknown_element {};

template <class Overloads, class... Argument>
__device__ auto can_call(int, Argument... given)
    -> decltype(Overloads::call(given...), stl::true_type{});
template <class Overloads, class... Argument>
__device__ stl::false_type can_call(long, Argument... given);

template <class Overloads, class T, class... Value>
__device__ __forceinline__ auto call_atomic(const ptr<T>& p, const site& where, Value... values) {
  T* const raw = detail::state_of(p).template element<T, access_kind::write>(0, where);
  if constexpr (stl::is_same_v<decltype(Overloads::with_rival(raw, values...)), no_exact_match>) {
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
