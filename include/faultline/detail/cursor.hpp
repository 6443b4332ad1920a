// The state of a checked pointer, and its checks. The element type is a parameter of each
// operation, so that pointers of all types share one layout.
#pragma once

#include <faultline/detail/admit.hpp>

namespace faultline::detail {

FAULTLINE_INLINE char* bytes_at(const volatile void* p) {
  return static_cast<char*>(const_cast<void*>(p));
}

inline namespace FAULTLINE_MODE {

// The address is base + position, counted in elements so that no index can wrap back into range.
struct cursor {
  char* base;  // The lowest element in the buffer that the pointer can reach by whole steps.
  int64_t position;
  int64_t limit;  // The elements from base, or 0 if null or misaligned: one compare tests it all.
  char* begin;
  int64_t bytes;
  origin from;

  // At `offset` bytes into a buffer.
  template <class T>
  static FAULTLINE_INLINE cursor into(const volatile void* buffer, int64_t bytes, int64_t offset,
                                      const origin& from) {
    constexpr int64_t size = size_of<T>;
    char* const begin = bytes_at(buffer);
    const int64_t position = floor_div(offset, size);
    const int64_t lead = offset - position * size;
    const bool usable = begin != nullptr && lead <= bytes &&
                        (!check_alignment || is_aligned(begin + lead, align_of<T>));
    return {begin + lead, position, usable ? (bytes - lead) / size : 0, begin, bytes, from};
  }

  // At `data`, which is element `position` of `count` that have been admitted. An absent pointer
  // keeps its address too, so that testing it for null gives what it does in a release build.
  template <class T>
  static FAULTLINE_INLINE cursor over(T* data, bool present, int64_t position, int64_t count,
                                      const origin& from) {
    constexpr int64_t size = size_of<T>;
    const int64_t bytes = wrapping_mul(count, size);
    if (!present) return into<T>(nullptr, bytes, static_cast<int64_t>(address_of(data)), from);
    char* const begin = bytes_at(data) - position * size;
    return {begin, position, count, begin, bytes, from};
  }

  template <class From, class To>
  FAULTLINE_INLINE cursor recast() const {
    if constexpr (size_of<From> == size_of<To> && align_of<From> == align_of<To>) {
      return *this;
    } else if constexpr (size_of<To> % size_of<From> == 0 && align_of<To> >= align_of<From>) {
      // The usual cast, to a vector, needs no byte offsets.
      constexpr int64_t lanes = size_of<To> / size_of<From>;
      const int64_t whole = floor_div(position, lanes);
      const int64_t skipped = wrapping_sub(position, wrapping_mul(whole, lanes));
      char* const first = base + skipped * int64_t{size_of<From>};
      bool usable = skipped <= limit;
      usable &= !check_alignment || is_aligned(first, align_of<To>);
      return {first, whole, usable ? floor_div(limit - skipped, lanes) : 0, begin, bytes, from};
    } else {
      return into<To>(begin, bytes, (base - begin) + to_bytes(position, size_of<From>), from);
    }
  }

  template <class T>
  FAULTLINE_INLINE uint64_t address() const {
    return address_of(base) + static_cast<uint64_t>(position) * size_of<T>;
  }

  template <class T>
  FAULTLINE_INLINE T* unchecked(int64_t index) const {
    if constexpr (stl::is_void_v<T>) {
      return base + index;
    } else {
      return reinterpret_cast<T*>(base) + index;
    }
  }

  // The whole elements from base, whether or not they are aligned.
  template <class T>
  FAULTLINE_INLINE int64_t extent() const {
    return base - begin <= bytes ? (bytes - (base - begin)) / int64_t{size_of<T>} : 0;
  }

  template <class T>
  FAULTLINE_INLINE T* element(int64_t i, access_kind access, const site& where) const {
    const int64_t index = wrapping_add(position, i);
    if (check_bounds ? !inside(index, limit) : check_alignment && !is_aligned(base, alignof(T))) {
      raise_pointer(where, from, begin, bytes, base, index, 1, touching<T>(access));
    }
    return unchecked<T>(index);
  }

  // An empty range touches nothing, so it may be anywhere.
  template <class T, size_t Alignment>
  FAULTLINE_INLINE void check_range(int64_t count, access_kind access, const site& where) const {
    const request wanted = touching<T, Alignment>(access);
    bool bad = check_bounds && !inside(position, count, limit);
    bad |= check_alignment && address<T>() % wanted.alignment != 0;
    if (bad && count != 0) {
      raise_pointer(where, from, begin, bytes, base, position, count, wanted);
    }
  }

  // An absent pointer stays absent: that is legal until it is accessed.
  template <class T>
  FAULTLINE_INLINE cursor narrowed(int64_t count, const site& where) const {
    const bool fits =
        count == 0 || (begin == nullptr ? count > 0 : inside(position, count, extent<T>()));
    if (check_bounds && !fits) {
      raise_pointer(where, from, begin, bytes, base, position, count, claiming<T>());
    }
    if (begin == nullptr) return *this;
    return into<T>(unchecked<T>(position), wrapping_mul(count, size_of<T>), 0, retyped<T>(from));
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
