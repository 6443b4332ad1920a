// What a kernel knows about the memory that a pointer belongs to, and how it comes to know it.
//
// Ported code keeps its raw pointers. Beside each it has a `bounds`, which follows the pointer
// through assignments and calls.
#pragma once

#include <faultline/detail/core/mapping.hpp>
#include <faultline/detail/pointer/shared_section.cuh>

#include "../runtime/launch_table.hpp"
#include "../source_checks/common.cuh"

namespace faultline_run {

struct bounds {
  bool is_known = false;
  // nvcc keeps a thread's own variables in registers, or aligns them for their widest access.
  bool checks_alignment = false;
  bool tolerates_neighbours = false;
  std::uint32_t element_size = 0;  // 0 for memory of no type.
  const char* begin = nullptr;     // Null for a null pointer.
  std::uint64_t bytes = 0;
  const char* name = nullptr;
  const char* type = nullptr;
  const launch_entry* entry = nullptr;  // If it is set, it has the name and the type.
};

template <class X>
using plain = std::remove_cv_t<std::remove_reference_t<X>>;

template <class T>
T* decayed(T*);

// The type that X points to, for a pointer or an array. std::is_pointer misses `T* __restrict__`.
template <class X>
using pointee_t = std::remove_pointer_t<decltype(faultline_run::decayed(std::declval<X&>()))>;

template <class X, class = void>
inline constexpr bool is_pointer_or_array = false;
template <class X>
inline constexpr bool is_pointer_or_array<X, std::void_t<pointee_t<X>>> =
    !std::is_function_v<pointee_t<X>>;

// PyTorch's accessors, packed or not.
template <class X, class = void>
inline constexpr bool is_accessor = false;
template <class X>
inline constexpr bool is_accessor<
    X, std::void_t<typename X::PtrType, decltype(std::declval<X&>().stride(0)),
                   decltype(std::declval<X&>().size(0)), decltype(std::declval<X&>().data())>> =
    true;

// The subscripts that it takes to reach an element.
template <class X>
__host__ __device__ constexpr int rank_of() {
  if constexpr (is_accessor<plain<X>>) {
    return 1 + rank_of<decltype(std::declval<X&>()[0])>();
  } else {
    return std::rank_v<plain<X>>;
  }
}

// An array of one element at the end of a struct often stands for all the memory after it.
template <class X>
inline constexpr bool is_sized_array = std::extent_v<plain<X>> > 1;

template <class Element>
FAULTLINE_RUN_INLINE bounds bounds_over(const volatile void* begin, std::uint64_t bytes,
                                        const char* name, bool checks_alignment) {
  return {true,
          checks_alignment,
          false,
          fl::size_of<Element>,
          fl::as_bytes(begin),
          bytes,
          name,
          fl::type_signature<Element>()};
}

FAULTLINE_RUN_INLINE bounds null_bounds(const char* name) {
  return {true, false, false, 0, nullptr, 0, name};
}

// All of a variable, which may be an array.
template <class X>
FAULTLINE_RUN_INLINE bounds whole(X& variable, const char* name, bool is_per_thread) {
  return bounds_over<std::remove_all_extents_t<X>>(__builtin_addressof(variable), sizeof(X), name,
                                                   !is_per_thread);
}

// All the dynamic shared memory of the launch, under the name of an extern __shared__ array.
template <class X>
FAULTLINE_RUN_INLINE bounds dynamic_shared(X& array, const char* name) {
  const auto bytes = static_cast<std::uint64_t>(fl::dynamic_shared_bytes());
  return bounds_over<std::remove_all_extents_t<X>>(array, bytes, name, true);
}

// The same where a conversion operator hides the array.
FAULTLINE_RUN_INLINE bounds dynamic_shared(const char* name) {
  const auto bytes = static_cast<std::uint64_t>(fl::dynamic_shared_bytes());
  return {true, true, false, 0, fl::as_bytes(fl::dynamic_shared_base<1>()), bytes, name};
}

// The bounds of a pointer that has the very value of one in the launch's arguments.
FAULTLINE_RUN_INLINE bounds find(const launch_table* table, const volatile void* pointer,
                                 const char* name, unsigned first = 0, bool is_argument = false) {
  if (pointer == nullptr) return null_bounds(name);
  if (table == nullptr) return {};
#pragma unroll 1
  for (unsigned i = first; i < table->count; ++i) {
    const launch_entry& entry = table->entries[i];
    if (entry.pointer != fl::address_of(pointer)) continue;
    const bool is_certain = is_argument && i == first && entry.origin_is_certain;
    const auto* begin = reinterpret_cast<const char*>(entry.bound.begin);
    return {true,    true,    !is_certain, entry.element_size, begin, entry.bound.bytes,
            nullptr, nullptr, &entry};
  }
  return {};
}

// The bounds of something whose history is not known, from its type or its value.
template <class X>
FAULTLINE_RUN_INLINE bounds own([[maybe_unused]] X&& x, [[maybe_unused]] const char* name,
                                [[maybe_unused]] const launch_table* table) {
  if constexpr (is_sized_array<X>) {
    return whole(x, name, true);
  } else if constexpr (is_accessor<plain<X>>) {
    std::int64_t reach = 1;
    bool is_empty = false;
    for (int d = 0; d < rank_of<X>(); ++d) {
      reach += (std::int64_t{x.size(d)} - 1) * x.stride(d);
      is_empty |= x.size(d) == 0;
    }
    using T = pointee_t<decltype(x.data())>;
    return bounds_over<T>(x.data(), is_empty ? 0 : reach * sizeof(T), name, true);
  } else if constexpr (is_pointer_or_array<X> && !std::is_array_v<plain<X>>) {
    return find(table, x, name);
  } else {
    return {};
  }
}

template <class X>
FAULTLINE_RUN_INLINE bounds kernel_parameter(X& x, const char* name, const launch_table* table,
                                             [[maybe_unused]] unsigned position) {
  if constexpr (is_pointer_or_array<X>) {
    const unsigned first =
        position < launch_table::max_arguments ? table->first_entry[position] : 0;
    return find(table, x, name, first, true);
  } else {
    return faultline_run::own(x, name, table);
  }
}

// For `s.x`, where `outer` holds s. An array whose struct is itself out of bounds keeps `outer`,
// so that an access to it faults. So does one that may stand for the memory after its struct.
template <class X>
FAULTLINE_RUN_INLINE bounds member(X&& x, const char* name, const launch_table* table,
                                   [[maybe_unused]] const bounds& outer) {
  if constexpr (is_sized_array<X>) {
    const address_range range{fl::address_of(outer.begin), outer.bytes};
    if (outer.is_known && !range.covers(fl::address_of(x), sizeof x)) return outer;
    return whole(x, name, !outer.checks_alignment);
  } else if constexpr (std::is_array_v<plain<X>>) {
    return outer;
  } else {
    return faultline_run::own(x, name, table);
  }
}

// For `a[i]`, where `outer` is a's. A row keeps those, while a pointer has its own.
template <class X>
FAULTLINE_RUN_INLINE bounds element([[maybe_unused]] X&& x, [[maybe_unused]] const char* name,
                                    [[maybe_unused]] const launch_table* table,
                                    [[maybe_unused]] const bounds& outer) {
  if constexpr (rank_of<X>() > 0) {
    return outer;
  } else {
    return faultline_run::own(x, name, table);
  }
}

// For `&a[i]`, where `b` is a's. The operator[] of another class may return any address.
template <class X>
FAULTLINE_RUN_INLINE bounds if_indexable([[maybe_unused]] const bounds& b) {
  if constexpr (is_pointer_or_array<X> || is_accessor<plain<X>>) {
    return b;
  } else {
    return {};
  }
}

// For `&r`, where `b` is that of what the reference was given. It may be bound to a temporary.
template <class X>
FAULTLINE_RUN_INLINE bounds of_referent(X& r, const bounds& b) {
  const auto offset = static_cast<std::uint64_t>(fl::as_bytes(__builtin_addressof(r)) - b.begin);
  return offset < b.bytes ? b : bounds{};
}

// For `a + b`, where only the compiler knows which is the pointer.
template <class Left>
FAULTLINE_RUN_INLINE bounds of_sum(const bounds& left, const bounds& right) {
  return is_pointer_or_array<Left> ? left : right;
}

// `p = e` becomes `p = track(bounds_of_p, bounds_of_e, e)`.
template <class X>
FAULTLINE_RUN_INLINE X&& track(bounds& target, const bounds& source, X&& value) {
  target = source;
  return static_cast<X&&>(value);
}

// The extra last argument of a ported function. A call that is not ported leaves it empty.
template <int Count>
struct call_bounds {
  const launch_table* table = nullptr;
  bounds* result = nullptr;  // Where the bounds of a returned pointer go.
  bounds of[Count];
};

// `return e` becomes `return returned(call, bounds_of_e, e)`.
template <int Count, class X>
FAULTLINE_RUN_INLINE X&& returned(const call_bounds<Count>& call, const bounds& source, X&& value) {
  if (call.result != nullptr) *call.result = source;
  return static_cast<X&&>(value);
}

}  // namespace faultline_run
