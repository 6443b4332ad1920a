// Leads from a fault in a part of a view back to the whole.
#pragma once

#include <faultline/detail/fault/place_in_whole.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

// For a view. The record already has the index and the extents of the part.
FAULTLINE_COLD void add_whole(fault& f, const recorded_place& place) {
  const size_t rank = place.rank;
  if (rank == 0 || rank > recorded_place::capacity) return;
  for (size_t d = recorded_place::capacity - rank; d < recorded_place::capacity; ++d) {
    f.whole_extents.push_back(place.extents[d]);
    f.part_start.push_back(static_cast<int>(place.start[d]));
  }
  if (place.last_step == 0 || f.index.empty() || f.extents.size() > rank) return;

  // The part's dimensions are the last of the whole's. The index of a row leaves out the last ones.
  const size_t fixed = rank - f.extents.size();
  f.whole_index = f.part_start;
  f.whole_index.resize(fixed + f.index.size());
  for (size_t d = fixed; d < f.whole_index.size(); ++d) {
    const int64_t step = d + 1 == rank ? place.last_step : 1;
    f.whole_index[d] = wrapping_add(f.whole_index[d], to_bytes(f.index[d - fixed], step));
  }
}

// For a pointer that was cast from a row.
FAULTLINE_COLD void add_whole(fault& f, const packed_row& row) {
  for (int d = 0; d < row.rank(); ++d) {
    f.whole_extents.push_back(row.unpack(row.extents, d));
    f.part_start.push_back(row.unpack(row.start, d));
  }
}

}  // namespace faultline::detail
