// Where a part of a view lies in the view that was bound, so that a report can lead back to that.
#pragma once

#include <faultline/detail/core/arithmetic.hpp>
#include <faultline/detail/core/coordinates.hpp>
#include <faultline/detail/core/literal_address.hpp>
#include <faultline/detail/core/site.hpp>

namespace faultline::detail {

// A place as a fault's record has it. place_in_whole explains the fields.
struct recorded_place {
  static constexpr int capacity = 5;

  int line;
  unsigned short rank;
  unsigned short last_step;
  uint32_t extents[capacity];
  uint32_t start[capacity];
};

// Every checked view has one, and making a part only adds to its start. So a part costs its kernel
// a register for each index that is not a constant, and no branch. `words` ends with the last
// dimension, so that a part need not know the rank of its whole.
struct place_in_whole {
  static constexpr int capacity = recorded_place::capacity;

  int line;  // Where the part was made, or 0 for a whole view.
  // The whole's rank, or 0 if it has too many dimensions or too large an extent for `words`.
  unsigned char rank;
  // False for null data. A part of an absent view is absent too, though its address is not null. It
  // is here because this byte would otherwise be padding.
  bool is_present;
  // How many of the whole's elements one step along the part's last dimension covers. It is 0 after
  // a reshape or a transpose, whose dimensions are not the whole's.
  unsigned short last_step;
  // For each dimension, the whole's extent in the low half and the part's start in the high half.
  // nvcc loads a kernel argument's 64-bit words only where a check fails. It would load 32-bit ones
  // in pairs as the kernel starts, and then work to keep them in registers. Use a word only by its
  // halves, so that a view which the kernel makes needs no 64-bit arithmetic for it.
  uint64_t words[capacity];
  literal_address file;

  FAULTLINE_INLINE uint32_t extent(int slot) const { return static_cast<uint32_t>(words[slot]); }
  FAULTLINE_INLINE uint32_t start(int slot) const {
    return static_cast<uint32_t>(words[slot] >> 32);
  }

  FAULTLINE_INLINE void add_to_start(int slot, uint32_t step) {
    words[slot] = extent(slot) | uint64_t{start(slot) + step} << 32;
  }

  FAULTLINE_INLINE void record_in(recorded_place& record) const {
    record.line = line;
    record.rank = rank;
    record.last_step = last_step;
    each_dim<capacity>([&](int slot) {
      record.extents[slot] = extent(slot);
      record.start[slot] = start(slot);
    });
  }

  template <int Rank, int... Dim>
  static FAULTLINE_INLINE place_in_whole of_whole([[maybe_unused]] coordinates<Rank> all,
                                                  bool is_present, dims<Dim...> /*all*/) {
    place_in_whole place{};
    place.is_present = is_present;
    if constexpr (Rank <= capacity) {
      place.rank = inside((all.at[Dim] | ...), int32_max + 1) ? Rank : 0;
      place.last_step = 1;
      ((place.words[capacity - Rank + Dim] = static_cast<uint32_t>(all.at[Dim])), ...);
    }
    return place;
  }

  FAULTLINE_INLINE void note_line(const site& where) {
    line = where.line;
    file = literal_address::of(where.file);
  }

  // Moves to the element at `corner`, which has an index for each dimension of the present part.
  template <int Rank, int... Dim>
  FAULTLINE_INLINE void move_by([[maybe_unused]] coordinates<Rank> corner, dims<Dim...> /*all*/) {
    if constexpr (Rank <= capacity) {
      const uint32_t steps[] = {static_cast<uint32_t>(corner.at[Dim]) *
                                (Dim == Rank - 1 ? last_step : uint32_t{last_step != 0})...};
      (add_to_start(capacity - Rank + Dim, steps[Dim]), ...);
    }
  }
};

// The extents of a view and the index of one of its rows, in a word each, for a pointer to that
// row. Each word has the bits 10, three bits for the rank, and then the numbers.
struct packed_row {
  static constexpr int number_bits = 59;

  uint64_t extents;
  uint64_t start;

  // The bits of each dimension but the first, which has all the rest.
  static FAULTLINE_INLINE constexpr int bits_for_inner(int rank) {
    return number_bits / (rank + 1);
  }

  // Both words are 0 if an extent does not fit.
  template <int Rank>
  static FAULTLINE_INLINE packed_row of(coordinates<Rank> all, coordinates<Rank> row) {
    constexpr int bits = bits_for_inner(Rank);
    constexpr uint64_t head = uint64_t{16 + Rank - 1} << number_bits;
    packed_row packed{};
    bool fits = true;
    each_dim<Rank>([&](int d) {
      fits &= inside(all.at[d], int64_t{1} << (d == 0 ? number_bits - (Rank - 1) * bits : bits));
      packed.extents = packed.extents << bits | static_cast<uint64_t>(all.at[d]);
      packed.start = packed.start << bits | static_cast<uint64_t>(row.at[d]);
    });
    return fits ? packed_row{head | packed.extents, head | packed.start} : packed_row{};
  }

  FAULTLINE_INLINE int rank() const {
    return extents >> 62 == 2 ? static_cast<int>(extents >> number_bits) - 16 + 1 : 0;
  }

  // The number of one dimension, from `extents` or `start`.
  FAULTLINE_INLINE int64_t unpack(uint64_t packed, int dim) const {
    const int bits = bits_for_inner(rank());
    const uint64_t rest = packed % (uint64_t{1} << number_bits) >> (rank() - 1 - dim) * bits;
    return static_cast<int64_t>(dim == 0 ? rest : rest % (uint64_t{1} << bits));
  }
};

}  // namespace faultline::detail
