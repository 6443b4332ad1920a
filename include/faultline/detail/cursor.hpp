// The state of a checked pointer, and its checks. The element type is a parameter of each
// operation, so that pointers of all types share one layout.
#pragma once

#include <faultline/detail/admit.hpp>

namespace faultline::detail {

// p + count, which may be anywhere. A kernel keeps it a pointer, so that nvcc knows its memory
// space.
template <class T>
FAULTLINE_INLINE char* stepped(char* p, int64_t count) {
#ifdef __CUDA_ARCH__
  using element = stl::conditional_t<stl::is_void_v<T>, char, T>;
  return bytes_at(reinterpret_cast<element*>(p) + count);
#else
  return reinterpret_cast<char*>(address_of(p) + static_cast<uint64_t>(count) * size_of<T>);
#endif
}

inline namespace FAULTLINE_MODE {

// The address moves as a raw pointer's does. Beside it, the position counts in elements, so that no
// index can wrap back into range.
struct cursor {
  char* at;
  int64_t position;  // From the lowest element in the buffer that whole steps can reach.
  int64_t limit;  // The elements from there, or 0 if null or misaligned: one compare tests it all.
  char* begin;
  int64_t bytes;
  origin from;

  // At `offset` bytes into a buffer.
  template <class T>
  static FAULTLINE_INLINE cursor into(const volatile void* buffer, int64_t bytes, int64_t offset,
                                      const origin& from) {
    constexpr int64_t size = size_of<T>;
    char* const begin = bytes_at(buffer);
    char* const at = stepped<char>(begin, offset);
    const int64_t position = floor_div(offset, size);
    const int64_t lead = offset - position * size;
    const bool usable =
        begin != nullptr && lead <= bytes && (!check_alignment || is_aligned(at, align_of<T>));
    return {at, position, usable ? (bytes - lead) / size : 0, begin, bytes, from};
  }

  // At `data`, which is element `position` of `count` that have been admitted. An absent pointer
  // keeps its address too, so that testing it for null gives what it does in a release build.
  template <class T>
  static FAULTLINE_INLINE cursor over(T* data, bool present, int64_t position, int64_t count,
                                      const origin& from) {
    const int64_t bytes = wrapping_mul(count, size_of<T>);
    char* const at = bytes_at(data);
    if (!present) {
      return {at,  floor_div(static_cast<int64_t>(address_of(at)), size_of<T>), 0, nullptr, bytes,
              from};
    }
    return {at, position, count, stepped<T>(at, -position), bytes, from};
  }

  template <class From, class To>
  FAULTLINE_INLINE cursor recast() const {
    if constexpr (size_of<From> == size_of<To> && align_of<From> == align_of<To>) {
      return *this;
    } else if constexpr (size_of<To> % size_of<From> == 0 && align_of<To> >= align_of<From>) {
      // The usual cast, to a vector, needs no byte offsets.
      constexpr int64_t lanes = size_of<To> / size_of<From>;
      const int64_t whole = floor_div(position, lanes);
      const int64_t skipped = floor_mod(position, lanes);
      const auto vectors = static_cast<int64_t>(saturating_sub(limit, skipped) / lanes);
      const bool usable = !check_alignment || is_aligned(at, align_of<To>);
      return {at, whole, usable ? vectors : 0, begin, bytes, from};
    } else {
      return into<To>(begin, bytes, lead<From>() + to_bytes(position, size_of<From>), from);
    }
  }

  template <class T>
  FAULTLINE_INLINE void advance(int64_t count) {
    at = stepped<T>(at, count);
    position = wrapping_add(position, count);
  }

  template <class T>
  FAULTLINE_INLINE T* unchecked(int64_t i = 0) const {
    return reinterpret_cast<T*>(stepped<T>(at, i));
  }

  // The whole elements that steps can reach, whether or not they are aligned.
  template <class T>
  FAULTLINE_INLINE int64_t extent() const {
    return static_cast<int64_t>(saturating_sub(bytes, lead<T>()) / size_of<T>);
  }

  template <class T>
  FAULTLINE_INLINE T* element(int64_t i, access_kind access, const site& where) const {
    if (check_bounds ? !inside(wrapping_add(position, i), limit)
                     : check_alignment && !is_aligned(at, alignof(T))) {
      raise_pointer(where, from, begin, bytes, at, position, i, 1, touching<T>(access));
    }
    return unchecked<T>(i);
  }

  // Checks `count` elements from i. An empty range touches nothing, so it may be anywhere.
  template <class T, size_t Alignment>
  FAULTLINE_INLINE void check_range(int64_t i, int64_t count, access_kind access,
                                    const site& where) const {
    const request wanted = touching<T, Alignment>(access);
    bool good = !check_bounds || covers(limit, wrapping_add(position, i), count);
    // In 32 bits, where an index that is a known multiple drops out.
    const auto low = static_cast<uint32_t>(address_of(at)) + static_cast<uint32_t>(i) * wanted.size;
    good &= !check_alignment || low % wanted.alignment == 0;
    if (!good && count != 0)
      raise_pointer(where, from, begin, bytes, at, position, i, count, wanted);
  }

  // An absent pointer stays absent: that is legal until it is accessed.
  template <class T>
  FAULTLINE_INLINE cursor narrowed(int64_t count, const site& where) const {
    const bool fits =
        count == 0 || (begin == nullptr ? count > 0 : covers(extent<T>(), position, count));
    if (check_bounds && !fits) {
      raise_pointer(where, from, begin, bytes, at, position, 0, count, claiming<T>());
    }
    if (begin == nullptr) return *this;
    return into<T>(at, wrapping_mul(count, size_of<T>), 0, retyped<T>(from));
  }

 private:
  template <class T>
  FAULTLINE_INLINE int64_t lead() const {
    return lead_of(begin, at, position, size_of<T>);
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
