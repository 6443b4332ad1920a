// The operands of memcpy and its kin: which types are taken, and the check of a range of bytes.
#pragma once

#include <faultline/detail/view/view_base.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

template <class T, detail::size_t... Extents>
struct array;

}  // namespace FAULTLINE_MODE

namespace detail {
inline namespace FAULTLINE_MODE {

// The pointer that an operand stands for. It is raw only if the operand is, or in a release build.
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

// The address of `bytes` bytes from p, once they and their alignment are checked. No bytes may be
// anywhere, and a raw pointer has nothing to check.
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

// In place of declval, which clang does not let a __device__ function name.
template <class T>
FAULTLINE_HOST_DEVICE T& any_lvalue();

template <class Operand>
using pointer_for = decltype(detail::as_pointer(any_lvalue<Operand>()));

// The elements of an operand.
template <class Operand>
using pointee_of = stl::remove_pointer_t<decltype(detail::checked_bytes<1, access_kind::unknown>(
    any_lvalue<pointer_for<Operand>>(), 0, {}))>;

template <class Operand, class = void>
inline constexpr bool is_copy_operand = false;
template <class Operand>
inline constexpr bool is_copy_operand<Operand, stl::void_t<pointer_for<Operand>>> = true;

// The constraint on an overload of one of CUDA's or C's functions. A call whose operands are all
// raw is left to the original. It is a trait so that the caller's line survives: see core/site.hpp.
template <class... Operand>
struct if_takes_operands
    : stl::enable_if<(is_copy_operand<Operand> && ...) &&
                     (stl::is_class_v<stl::remove_reference_t<Operand>> || ...)> {};

}  // namespace FAULTLINE_MODE
}  // namespace detail

}  // namespace faultline
