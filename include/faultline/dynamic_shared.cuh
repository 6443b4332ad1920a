// Dynamic shared memory, checked against the size that the launch really gave.
#pragma once

#include <faultline/detail/pointer/shared_section.cuh>
#include <faultline/pointer.hpp>

namespace faultline {

// Pass this as the count of fl::dynamic_shared for all the memory from the offset to the end.
inline constexpr detail::rest_of_shared_memory rest{};

inline namespace FAULTLINE_MODE {

// A pointer to `count` elements at `byte_offset` in the block's dynamic shared memory. Faults if
// this section is misaligned, or does not fit in the size that the launch gave. Sections may
// overlap. Byte 0 is aligned for T, to `Alignment` and to 16 bytes.
template <class T, detail::size_t Alignment = 1>
__device__ __forceinline__ ptr<T> dynamic_shared(detail::any_integer byte_offset,
                                                 detail::any_integer count,
                                                 detail::name_argument name = {},
                                                 detail::site where = detail::site::here()) {
  if constexpr (detail::check_bounds) {
    detail::check_shared_section<T>(byte_offset.value, count.value, name, where);
  }
  T* const first = reinterpret_cast<T*>(
      detail::dynamic_shared_base<detail::required_alignment<T, Alignment>()>() +
      byte_offset.value);
  return faultline::bind(first, count, name, where);
}

// A pointer to all the dynamic shared memory from `byte_offset` on, which replaces `extern
// __shared__ T name[]`. Its bounds are empty if the launch gave nothing past the offset.
template <class T, detail::size_t Alignment = 1>
__device__ __forceinline__ ptr<T> dynamic_shared(detail::any_integer byte_offset,
                                                 detail::rest_of_shared_memory /*rest*/,
                                                 detail::name_argument name = {},
                                                 detail::site where = detail::site::here()) {
#if FAULTLINE_ANY_CHECK
  const detail::int64_t bytes = detail::shared_bytes_from(byte_offset.value);
  auto state = detail::state_of(faultline::dynamic_shared<T, Alignment>(
      byte_offset, bytes / detail::int64_t{detail::size_of<T>}, name, where));
  // Keep the bytes after the last whole T, which a cast to a smaller type may access.
  state.buffer_bytes = bytes;
  state.binding.table_number = detail::sized_by_launch;
  return ptr<T>(state);
#else
  return faultline::dynamic_shared<T, Alignment>(byte_offset, 0, name, where);
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

// FAULTLINE_DYNAMIC_SHARED(float, tile); is `extern __shared__ float tile[];` in a release build,
// and an fl::ptr to all the dynamic shared memory in a checked one.
//
// Unlike fl::dynamic_shared, it always gives the raw kernel's release code: nvcc may reorder
// address arithmetic once the array has passed through any function.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#if FAULTLINE_ANY_CHECK
#define FAULTLINE_DYNAMIC_SHARED(T, name) \
  const auto name = ::faultline::dynamic_shared<T>(0, ::faultline::rest, #name)
#else
#define FAULTLINE_DYNAMIC_SHARED(T, name) extern __shared__ T name[]
#endif
// NOLINTEND(bugprone-macro-parentheses)

#include <faultline/detail/runtime/unless_separate.hpp>
