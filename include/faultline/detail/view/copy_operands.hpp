// The operands of memcpy, memset and the asynchronous copies: which types are accepted, and the
// check of a range of bytes.
#pragma once

#include <faultline/detail/view/view_base.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

template <class T, detail::size_t... Extents>
struct array;

}  // namespace FAULTLINE_MODE

namespace detail {
inline namespace FAULTLINE_MODE {

// An operand as a pointer to its first element. The result is a raw pointer only if the operand is
// one, or in a release build.
template <class T>
FAULTLINE_INLINE T* as_pointer(T* raw) {
  return raw;
}
template <class T, size_t... Extents>
FAULTLINE_INLINE ptr<T> as_pointer(array<T, Extents...>& storage) {
  return storage.data();
}
template <class T, size_t... Extents>
FAULTLINE_INLINE ptr<const T> as_pointer(const array<T, Extents...>& storage) {
  return storage.data();
}
template <class T, int Rank, class... Options>
FAULTLINE_INLINE ptr<T> as_pointer(const tensor<T, Rank, Options...>& view) {
  return view.data();
}

// Checks the bounds and the alignment of `bytes` bytes from a pointer, and returns the raw address.
// A range of 0 bytes always passes, and so does a raw pointer, which has no bounds.
template <size_t Alignment, access_kind Access, class T>
FAULTLINE_INLINE T* checked_bytes(T* raw, int64_t /*bytes*/, const site& /*where*/) {
  return raw;
}

#if FAULTLINE_ANY_CHECK

template <class T>
FAULTLINE_INLINE ptr<T> as_pointer(const ptr<T>& p) {
  return p;
}

template <size_t Alignment, access_kind Access, class T>
FAULTLINE_INLINE T* checked_bytes(const ptr<T>& p, int64_t bytes, const site& where) {
  const pointer_state& state = detail::state_of(p);
  state.recast<T, char>().template check_range<char, Alignment, Access>(0, bytes, where);
  return state.unchecked<T>();
}

#endif

// Replaces std::declval, which clang does not allow in a __device__ function.
template <class T>
FAULTLINE_HOST_DEVICE T& any_lvalue();

template <class Operand>
using pointer_for = decltype(detail::as_pointer(any_lvalue<Operand>()));

// The element type of an operand.
template <class Operand>
using pointee_of = stl::remove_pointer_t<decltype(detail::checked_bytes<1, access_kind::unknown>(
    any_lvalue<pointer_for<Operand>>(), 0, {}))>;

template <class Operand, class = void>
inline constexpr bool is_copy_operand = false;
template <class Operand>
inline constexpr bool is_copy_operand<Operand, stl::void_t<pointer_for<Operand>>> = true;

// Enables Faultline's overload of a CUDA or C function if every operand is supported and at least
// one is not raw. It is a trait, and not an enable_if_t, so that nvcc captures the caller's line:
// see core/site.hpp.
template <class... Operand>
struct if_copy_operands
    : stl::enable_if<(is_copy_operand<Operand> && ...) &&
                     (stl::is_class_v<stl::remove_reference_t<Operand>> || ...)> {};

}  // namespace FAULTLINE_MODE
}  // namespace detail

}  // namespace faultline
