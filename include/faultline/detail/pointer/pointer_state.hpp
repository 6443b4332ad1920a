// The state of a checked pointer, and its checks. The element type is a parameter of each
// operation, so that pointers of all types share one layout.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/fault/make_binding_info.hpp>
#include <faultline/detail/fault/member_tag.hpp>
#include <faultline/detail/pointer/int_window.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

struct pointer_state;

template <class T, check_type Check, access_kind Access, size_t Alignment, class... Count>
FAULTLINE_FAILURE void fail_pointer(site where, pointer_state state, int64_t i, Count... count);

struct pointer_state {
  char* address;  // The value that a raw pointer would have.
  // The index of `address` in the buffer, in elements of T. Checks use this and not the address,
  // since a huge offset in bytes could wrap back into the buffer. After a cast, the buffer may
  // start with a partial element, which is not counted.
  int64_t position;
  // The number of whole elements in the buffer, or 0 if the pointer is null or misaligned. So one
  // compare with this tests bounds, null and alignment.
  int64_t limit;
  char* buffer;  // Null if the pointer is absent.
  int64_t buffer_bytes;
  binding_info binding;
  uint32_t bound_element_size;  // The element size before any cast, in which a report counts.
  // The line of the user's last arithmetic on the pointer, which traces a fault in a helper
  // function to its caller.
  int formed_line;  // 0 if there has been none.
  literal_address formed_file;
  // The line of the arithmetic before that. It is reported when the last was on the faulting line
  // itself, as in *(p + i).
  literal_address earlier_file;
  int earlier_line;
  // The number of elements from `address` to the end of the buffer, up to int32_max, or 0 if it is
  // outside. For a kernel's argument the host has already computed it, so checking a view made from
  // that argument is cheap.
  uint32_t elements_to_end;
  // The ints that p[i] accepts. The host computes this too, and a kernel updates it at each move.
  // nvcc drops that work for a pointer that is never subscripted with an int.
  int_window window;

  // The state of a pointer to `data`, which is element `position` of a validated buffer of `count`.
  template <class T>
  static FAULTLINE_INLINE pointer_state at_element(T* data, bool present, int64_t position,
                                                   int64_t count, const binding_info& binding) {
    const int64_t bytes = wrapping_mul(count, size_of<T>);
    char* const address = detail::as_bytes(data);
    if (!present) {  // Keep the address, so that a test for null agrees with a release build.
      pointer_state absent{address, position, 0,  nullptr, bytes, binding, size_of<T>,
                           0,       {},       {}, 0,       0,     {}};
      absent.renew_tag();
      return absent;
    }
    pointer_state state{address, position, count,      add_elements<T>(address, -position),
                        bytes,   binding,  size_of<T>, 0,
                        {},      {},       0,          0,
                        {}};
    state.place(position, count);
    state.renew_tag();
    return state;
  }

  // Covers what a launch reads, except the address, which moves.
  FAULTLINE_INLINE uint64_t checksum() const {
    const uint64_t numbers =
        uint64_t{bound_element_size} << 32 | static_cast<uint32_t>(binding.table_number);
    return add_to_checksum(add_to_checksum(add_to_checksum(0, address_of(buffer)), numbers),
                           static_cast<uint64_t>(buffer_bytes));
  }

  // The same address and buffer, with `position` and `limit` counted in elements of To.
  template <class From, class To>
  FAULTLINE_INLINE pointer_state recast() const {
    if constexpr (size_of<From> == size_of<To> && align_of<From> == align_of<To>) {
      return *this;
    } else if constexpr (size_of<To> % size_of<From> == 0 && align_of<To> >= align_of<From>) {
      // The usual cast, to a vector of From, needs no byte offsets.
      constexpr int64_t lanes = size_of<To> / size_of<From>;
      const int64_t leading = floor_mod(position, lanes);
      const auto vectors = static_cast<int64_t>(saturating_sub(limit, leading) / lanes);
      const bool usable = !check_alignment || is_aligned(address, align_of<To>);
      pointer_state cast = *this;
      cast.place(floor_div(position, lanes), usable ? vectors : 0);
      return cast;
    } else if (buffer == nullptr) {
      // An absent part starts a whole number of elements after null, which are not counted.
      const int64_t leading = floor_mod(leading_bytes<From>(), size_of<From>);
      pointer_state cast = *this;
      cast.position = floor_div(leading + to_bytes(position, size_of<From>), size_of<To>);
      return cast;
    } else {
      return at_byte<To>(leading_bytes<From>() + to_bytes(position, size_of<From>));
    }
  }

  template <class T>
  FAULTLINE_INLINE void advance(int64_t count) {
    address = add_elements<T>(address, count);
    position = wrapping_add(position, count);
    elements_to_end = count_to_end(position, limit);
    window = int_window::after_move(position, limit);
  }

  // Records the line of the user's arithmetic. That of a library has an empty site, and is skipped:
  // see offset_with_site.hpp.
  FAULTLINE_INLINE void note_arithmetic(const site& where) {
    if (where.line == 0) return;
    earlier_line = formed_line;
    earlier_file = formed_file;
    formed_line = where.line;
    formed_file = literal_address::of(where.file);
  }

  // The state to report for an access at `where`. If the last arithmetic was on that same line, it
  // tells the user nothing, so the arithmetic before it is reported.
  FAULTLINE_INLINE pointer_state formed_before(const site& where) const {
    pointer_state state = *this;
    if (formed_line == where.line && formed_file.value == literal_address::of(where.file).value) {
      state.formed_line = earlier_line;
      state.formed_file = earlier_file;
    }
    return state;
  }

  template <class T>
  FAULTLINE_INLINE T* unchecked(int64_t i = 0) const {
    return reinterpret_cast<T*>(add_elements<T>(address, i));
  }

  // The size of the partial element at the start of the buffer.
  template <class T>
  FAULTLINE_INLINE int64_t leading_bytes() const {
    return wrapping_sub(static_cast<int64_t>(address_of(address) - address_of(buffer)),
                        wrapping_mul(position, size_of<T>));
  }

  // The number of whole elements in the buffer. Unlike `limit`, it ignores alignment.
  template <class T>
  FAULTLINE_INLINE int64_t extent() const {
    return static_cast<int64_t>(saturating_sub(buffer_bytes, leading_bytes<T>()) / size_of<T>);
  }

  // Checks element i, and returns its address. `is_variable` is true for p[i] and false for a
  // temporary, as in (p + n)[i]. Only a temporary is likely to have been moved on the access's own
  // line, so only its failure path pays for formed_before.
  template <class T, access_kind Access = access_through<T>>
  FAULTLINE_INLINE T* element(int64_t i, const site& where, bool is_variable = false) const {
    if (check_bounds ? !inside(wrapping_add(position, i), limit)
                     : check_alignment && !is_aligned(address, alignof(T))) {
      fail_pointer<T, check_type::pointer_access, Access, align_of<T>>(
          where, is_variable ? *this : formed_before(where), i);
    }
    return unchecked<T>(i);
  }

  // Checks p[i] on a variable, and returns its address. A kernel tests an int against the window. A
  // temporary does not come here, since its window would be computed for one access.
  template <class T>
  FAULTLINE_INLINE T* subscript(const index_with_site& i) const {
    if constexpr (check_bounds && on_device) {
      if (i.width == index_width::narrow_signed) {
        if (window.excludes(static_cast<int>(i.value))) {
          fail_pointer<T, check_type::pointer_access, access_through<T>, align_of<T>>(
              i.where, *this, widened_late(i.value));
        }
        return unchecked<T>(i.value);
      }
    }
    return element<T>(i.value, i.where, /*is_variable=*/true);
  }

  // Checks `count` elements from i. An empty range touches nothing, so it may be anywhere.
  template <class T, size_t Alignment, access_kind Access = access_through<T>>
  FAULTLINE_INLINE void check_range(int64_t i, int64_t count, const site& where) const {
    constexpr uint32_t alignment = required_alignment<T, Alignment>();
    bool good = !check_bounds || covers(limit, wrapping_add(position, i), count);
    good &= !check_alignment || is_element_aligned<T>(static_cast<uint32_t>(address_of(address)),
                                                      static_cast<uint32_t>(i), alignment);
    if (!good && count != 0) {
      fail_pointer<T, check_type::pointer_access, Access, alignment>(where, formed_before(where), i,
                                                                     count);
    }
  }

  // The same address, with the next `count` elements as its whole buffer. An absent pointer stays
  // absent: that is legal until it is accessed.
  template <class T>
  FAULTLINE_INLINE pointer_state narrowed(int64_t count, const site& where) const {
    const bool fits =
        count == 0 || (buffer == nullptr ? count > 0 : covers(extent<T>(), position, count));
    if (check_bounds && !fits) {
      fail_pointer<T, check_type::pointer_range, access_kind::unknown, 1>(
          where, formed_before(where), 0, count);
    }
    if (buffer == nullptr) return *this;
    pointer_state part = *this;
    part.buffer = address;
    part.buffer_bytes = wrapping_mul(count, size_of<T>);
    part.binding = retyped<T>(with_own_size(binding));
    part.bound_element_size = size_of<T>;
    part.renew_tag();
    return part.at_byte<T>(0);
  }

 private:
  FAULTLINE_INLINE void renew_tag() {
    if constexpr (!on_device)
      set_tag(binding, member_tag::of(member_tag::kind::pointer, checksum()));
  }

  // Sets `position` and `limit`, and the members that follow from them.
  FAULTLINE_INLINE void place(int64_t new_position, int64_t new_limit) {
    position = new_position;
    limit = new_limit;
    elements_to_end = count_to_end(position, limit);
    window = int_window::of(position, limit);
  }

  static FAULTLINE_INLINE uint32_t count_to_end(int64_t position, int64_t limit) {
    const uint64_t ahead = saturating_sub(limit, position);
    return static_cast<uint32_t>(ahead < int32_max ? ahead : int32_max);
  }

  // The state of a pointer to T at `offset` bytes into the same buffer, which is not null.
  template <class T>
  FAULTLINE_INLINE pointer_state at_byte(int64_t offset) const {
    constexpr int64_t size = size_of<T>;
    pointer_state moved = *this;
    moved.address = add_elements<char>(buffer, offset);
    const int64_t index = floor_div(offset, size);
    const int64_t leading = offset - index * size;
    const bool usable =
        leading <= buffer_bytes && (!check_alignment || is_aligned(moved.address, align_of<T>));
    moved.place(index, usable ? (buffer_bytes - leading) / size : 0);
    return moved;
  }
};

// Reports a failed check of `count` elements from state[i], or of one if no count is given.
template <class T, check_type Check, access_kind Access, size_t Alignment, class... Count>
FAULTLINE_FAILURE void fail_pointer(site where, pointer_state state, int64_t i, Count... count) {
  constexpr auto spec =
      packed_spec::of(check_spec{Check, Access, size_of<T>, Alignment}.with_shape<row_major<1>>(
          1, sizeof...(Count)));
  const int64_t index = wrapping_add(state.position, i);
  int64_t elements = 1;
  ((elements = count), ...);
  const auto end =
      static_cast<int64_t>(detail::address_of(state.unchecked<T>(i)) - address_of(state.buffer) +
                           static_cast<uint64_t>(elements) * size_of<T>);

  // Decide between out of bounds and misaligned. `limit` is 0 for a misaligned pointer, so the
  // bounds are tested again, in bytes. `end` cannot have wrapped if both the index and the count
  // are from 0 to 2^61 bytes.
  const bool end_is_exact = inside(index | elements, (int64_t{1} << 61) / int64_t{size_of<T>});
  const bool end_is_inside = end <= state.buffer_bytes;
  const bool in_bounds = !check_bounds || (end_is_exact && end_is_inside);
  fault_kind kind = fault_kind::out_of_bounds;
  if (check_alignment && Alignment > 1 && in_bounds) kind = fault_kind::misaligned;
  if (check_bounds && Check == check_type::pointer_access && state.buffer == nullptr) {
    kind = fault_kind::absent;
  }

  const fault_context context{where, state.binding, nullptr, state.formed_file,
                              type_signature<T>()};
  report_fault(context, kind, spec, state.buffer, [&](raw_fault& raw) {
    raw.dims[0] = {index, state.limit};
    if (sizeof...(Count) != 0) raw.counts[0] = elements;
    raw.buffer = {end, state.buffer_bytes, state.bound_element_size, state.formed_line};
  });
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
