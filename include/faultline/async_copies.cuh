// CUDA's asynchronous copies and shared addresses, for pointers, arrays and contiguous views.
//
//   cuda::memcpy_async(tile + i, x + i, cuda::aligned_size_t<16>(16), pipeline);
//   asm volatile("ldmatrix... [%4];" : ... : "r"(fl::shared_address<16>(tile + i)));
//
// Each checks the bytes and the alignment of the call, and then calls CUDA's function of the same
// name. Argument-dependent lookup finds CUDA's function, so its header may be included before or
// after this one. But a call that is written with cuda:: finds Faultline's overload only if libcu++
// is included first.
#pragma once

#include <faultline/array.hpp>
#include <faultline/detail/pointer/address_space.cuh>
#include <faultline/detail/pointer/hidden_overloads.hpp>
#include <faultline/detail/view/async_operands.hpp>

namespace faultline {
namespace detail {

// A size whose type makes argument-dependent lookup search the global namespace, because uint3 is
// declared there. `Dependent` delays the lookup until the calling template is instantiated, so it
// finds functions that are declared after this header.
template <class Dependent, class Global = ::uint3>
struct size_with_global_lookup {
  size_t value;

  __device__ __forceinline__ operator size_t() const { return value; }
};

inline namespace FAULTLINE_MODE {

// Keep this namespace to memcpy_async alone: a using-directive below puts all of it into
// cooperative_groups.
namespace async_copies {

// cuda::memcpy_async, where `completion` is a barrier or a pipeline. Faults if either range is out
// of bounds or misaligned.
template <class To, class From, class Size, class Completion,
          class = typename if_copy_operands<To, From>::type>
__device__ __forceinline__ auto memcpy_async(To&& to, From&& from, Size size,
                                             Completion& completion, site where = site::here()) {
  const auto raw = detail::check_cuda_copy(to, from, size, where);
  return memcpy_async(raw.to, raw.from, detail::plain_size(size), completion);
}

template <class Group, class To, class From, class Size, class Completion,
          class = typename if_copy_operands<To, From>::type>
__device__ __forceinline__ auto memcpy_async(const Group& group, To&& to, From&& from, Size size,
                                             Completion& completion, site where = site::here()) {
  const auto raw = detail::check_cuda_copy(to, from, size, where);
  return memcpy_async(group, raw.to, raw.from, detail::plain_size(size), completion);
}

// cooperative_groups::memcpy_async of `size` bytes. Faults if either range is out of bounds or
// misaligned.
template <class Group, class To, class From, class Size,
          class = typename if_copy_operands<To, From>::type>
__device__ __forceinline__ void memcpy_async(const Group& group, To&& to, From&& from, Size size,
                                             site where = site::here()) {
  const int64_t bytes = detail::value_of_size(size);
  const auto raw =
      detail::check_copy<group_copy_alignment<To, Size>()>(to, bytes, from, bytes, where);
  memcpy_async(group, raw.to, raw.from, detail::plain_size(size));
}

// cooperative_groups::memcpy_async of as many elements as the smaller count. Faults if either range
// is out of bounds or misaligned.
template <class Group, class To, class ToCount, class From, class FromCount,
          class = typename if_copy_operands<To, From>::type>
__device__ __forceinline__ void memcpy_async(const Group& group, To&& to, ToCount to_count,
                                             From&& from, FromCount from_count,
                                             site where = site::here()) {
  const auto to_elements = static_cast<size_t>(to_count);
  const auto from_elements = static_cast<size_t>(from_count);
  const int64_t bytes =
      to_bytes(detail::value_of_size(to_elements < from_elements ? to_elements : from_elements),
               size_of<pointee_of<To>>);
  using Promise = stl::conditional_t<stl::is_same_v<ToCount, FromCount>, ToCount, size_t>;
  const auto raw =
      detail::check_copy<group_copy_alignment<To, Promise>()>(to, bytes, from, bytes, where);
  memcpy_async(group, raw.to, detail::plain_size(to_count), raw.from,
               detail::plain_size(from_count));
}

}  // namespace async_copies

namespace bulk_copies {

struct not_given {};

// cuda::ptx::cp_async_bulk, with or without a barrier and a mask of blocks. Faults if either range
// is out of bounds, or not aligned to 16 bytes.
template <class ToSpace, class FromSpace, class To, class From, class Size,
          class Barrier = not_given, class Mask = not_given,
          class = typename if_copy_operands<To, From>::type>
__device__ __forceinline__ void cp_async_bulk(ToSpace to_space, FromSpace from_space, To&& to,
                                              From&& from, Size size, Barrier barrier = {},
                                              Mask mask = {}, site where = site::here()) {
  const auto raw =
      detail::check_copy<16>(to, detail::widen(size), from, detail::widen(size), where);
  const auto bytes = static_cast<uint32_t>(size);
  if constexpr (stl::is_same_v<Barrier, not_given>) {
    cp_async_bulk(to_space, from_space, raw.to, raw.from, bytes);
  } else if constexpr (stl::is_same_v<Mask, not_given>) {
    cp_async_bulk(to_space, from_space, raw.to, raw.from, bytes, barrier);
  } else {
    cp_async_bulk(to_space, from_space, raw.to, raw.from, bytes, barrier, mask);
  }
}

}  // namespace bulk_copies

namespace checked_pointer {

FAULTLINE_DETAIL_ERROR_IF_HIDDEN(memcpy_async)

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
// Copies `size` bytes, of which the last `zero_fill` are zeros and are not read. Faults if either
// range is out of bounds or not aligned to `size`, or if it is not from global to shared memory.
template <class To, class From, class Size, class Fill = size_t,
          class = typename if_copy_operands<To, From>::type>
__device__ __forceinline__ void __pipeline_memcpy_async(To&& to, From&& from, Size size,
                                                        Fill zero_fill = 0,
                                                        site where = site::here()) {
  const auto raw =
      detail::check_pipeline_copy(to, from, detail::widen(size), detail::widen(zero_fill), where);
  detail::check_space<memory_space::shared>(detail::as_pointer(to), where);
  if (detail::widen(zero_fill) != detail::widen(size)) {
    detail::check_space<memory_space::global>(detail::as_pointer(from), where);
  }
  __pipeline_memcpy_async(raw.to, raw.from, size_with_global_lookup<To>{static_cast<size_t>(size)},
                          static_cast<size_t>(zero_fill));
}

// Checks only the one element at the address. fl::shared_address checks every byte that an
// instruction will touch.
template <class Shared, class = typename if_copy_operands<Shared>::type>
__device__ __forceinline__ size_t __cvta_generic_to_shared(Shared&& shared,
                                                           site where = site::here()) {
  using T = pointee_of<Shared>;
  const auto p = detail::as_pointer(shared);
  T* const raw = detail::checked_bytes<align_of<T>, access_through<T>>(p, size_of<T>, where);
  detail::check_space<memory_space::shared>(p, where);
  return ::__cvta_generic_to_shared(raw);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace checked_pointer
}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// Argument-dependent lookup searches this namespace for an array or a view.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
using ::__cvta_generic_to_shared;

// CUDA's memcpy_async, with checks of the bounds and the alignment of both operands.
using detail::async_copies::memcpy_async;

// CUDA's conversion to a shared-memory address, with a check of the one element there.
using detail::checked_pointer::__cvta_generic_to_shared;

// CUDA's pipeline copy, with checks of the bounds and the alignment of both operands.
using detail::checked_pointer::__pipeline_memcpy_async;
// NOLINTEND(bugprone-reserved-identifier)

// The 32-bit shared-memory address, for inline PTX that touches `Bytes` bytes from there. Faults
// unless they are in shared memory and in bounds, and aligned to the largest power of two that
// divides `Bytes`, up to 16.
template <detail::size_t Bytes, class Shared>
__device__ __forceinline__ detail::uint32_t shared_address(
    Shared&& shared, detail::site where = detail::site::here()) {
  static_assert(!detail::any_check || !detail::stl::is_pointer_v<detail::pointer_for<Shared>>,
                "faultline: a raw pointer has no bounds. Write p + i where you wrote &p[i], or "
                "fl::view(storage, \"name\") + i for a C array.");
  constexpr detail::size_t bits = Bytes | detail::max_copy_alignment;
  constexpr detail::size_t alignment = bits & (~bits + 1);
  constexpr access_kind access = detail::access_through<detail::pointee_of<Shared>>;
  const auto* const raw =
      detail::checked_bytes<alignment, access>(detail::as_pointer(shared), Bytes, where);
  detail::check_space<memory_space::shared>(detail::as_pointer(shared), where);
  return static_cast<detail::uint32_t>(::__cvta_generic_to_shared(detail::as_bytes(raw)));
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

// The overloads for an fl::ptr are global. detail/pointer/hidden_overloads.hpp says why.
#if FAULTLINE_ANY_CHECK
using faultline::detail::async_copies::memcpy_async;
#endif

// Lets a call be written with cuda::, if some header of libcu++ has been included. Otherwise
// the namespace is not declared, since the program may mean another `cuda`, as it does after `using
// namespace cv`.
#if defined(CCCL_VERSION) || defined(_LIBCUDACXX_CUDA_API_VERSION)
namespace cuda {
// The overloads that check pointers, arrays and contiguous views.
using faultline::detail::async_copies::memcpy_async;

namespace ptx {
// The overload that checks pointers, arrays and contiguous views.
using faultline::detail::bulk_copies::cp_async_bulk;
}  // namespace ptx
}  // namespace cuda
#endif

// CUDA puts its overloads into this namespace with a using-directive. A using-declaration would
// hide them, so this is a directive too.
namespace cooperative_groups {
using namespace faultline::detail::async_copies;
}  // namespace cooperative_groups

#include <faultline/detail/runtime/unless_separate.hpp>
