// What each of CUDA's asynchronous copies touches, and the alignment that it needs.
#pragma once

#include <faultline/detail/view/copy_operands.hpp>

namespace faultline::detail {

// The largest alignment that any copy instruction needs, even if the call promises more.
inline constexpr size_t max_copy_alignment = 16;

// The N of a cuda::aligned_size_t<N>, and 0 for a plain number.
template <class Size>
inline constexpr size_t promised_alignment = 0;
template <template <size_t> class AlignedSize, size_t Bytes>
inline constexpr size_t promised_alignment<AlignedSize<Bytes>> = Bytes;

// A size in a type that CUDA's functions accept: a checked fl::i32 becomes an int, and a
// cuda::aligned_size_t is kept.
template <class Size>
FAULTLINE_INLINE auto plain_size(const Size& size) {
  if constexpr (promised_alignment<Size> != 0) {
    return size;
  } else {
    return static_cast<builtin_t<Size>>(size);
  }
}

template <class Size>
FAULTLINE_INLINE int64_t value_of_size(const Size& size) {
  return static_cast<int64_t>(static_cast<size_t>(size));
}

inline namespace FAULTLINE_MODE {

// The alignment that cuda::memcpy_async assumes. The elements' alignment counts only if both
// operands have the same type, since it otherwise takes them as pointers to void.
template <class To, class From, class Size>
FAULTLINE_INLINE constexpr size_t cuda_copy_alignment() {
  constexpr bool typed = stl::is_same_v<const pointee_of<To>, const pointee_of<From>>;
  constexpr size_t of_elements = typed ? align_of<pointee_of<To>> : 1;
  constexpr size_t larger =
      promised_alignment<Size> > of_elements ? promised_alignment<Size> : of_elements;
  return larger < max_copy_alignment ? larger : max_copy_alignment;
}

// The alignment that cooperative_groups::memcpy_async assumes: that of a cuda::aligned_size_t if
// one is given, and otherwise the elements'.
template <class To, class Size>
FAULTLINE_INLINE constexpr size_t group_copy_alignment() {
  constexpr size_t asked =
      promised_alignment<Size> != 0 ? promised_alignment<Size> : align_of<pointee_of<To>>;
  return asked < max_copy_alignment ? asked : max_copy_alignment;
}

template <class To, class From>
struct copy_addresses {
  pointee_of<To>* to;
  pointee_of<From>* from;
};

// Checks the bytes that a copy writes, and then those that it reads.
template <size_t Alignment, class To, class From>
FAULTLINE_INLINE copy_addresses<To, From> check_copy(To& to, int64_t written, From& from,
                                                     int64_t read, const site& where) {
  return {
      detail::checked_bytes<Alignment, access_kind::write>(detail::as_pointer(to), written, where),
      detail::checked_bytes<Alignment, access_kind::read>(detail::as_pointer(from), read, where)};
}

// Checks a cuda::memcpy_async. It moves whole units of its alignment, so the size is rounded up to
// a multiple of that.
template <class To, class From, class Size>
FAULTLINE_INLINE copy_addresses<To, From> check_cuda_copy(To& to, From& from, const Size& size,
                                                          const site& where) {
  constexpr int64_t unit = cuda_copy_alignment<To, From, Size>();
  const int64_t asked = detail::value_of_size(size);
  const int64_t bytes = asked < 0 ? asked : wrapping_add(asked, unit - 1) & -unit;
  return detail::check_copy<unit>(to, bytes, from, bytes, where);
}

// Checks a __pipeline_memcpy_async. It writes `size` bytes, aligned to that size, and does not read
// the last `zero_fill` of them.
template <class To, class From>
FAULTLINE_INLINE copy_addresses<To, From> check_pipeline_copy(To& to, From& from, int64_t size,
                                                              int64_t zero_fill,
                                                              const site& where) {
  const int64_t read = wrapping_sub(size, zero_fill);
  if (size == 16) return detail::check_copy<16>(to, size, from, read, where);
  if (size == 8) return detail::check_copy<8>(to, size, from, read, where);
  return detail::check_copy<4>(to, size, from, read, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
