// Packs what a crash report needs of a launch into the summary that the device logs.
#pragma once

#include <cstring>

#include <faultline/detail/fault/channel.hpp>
#include <faultline/detail/launch/host/request.hpp>

namespace faultline::detail {

inline void add_to_summary(launch_summary& summary, const launch_argument& argument,
                           size_t position) {
  const bool is_bound = argument.form == argument_form::bound;
  const auto numbers = static_cast<unsigned>(is_bound ? argument.layout.rank : 1);
  if (summary.argument_words + 1 + numbers > launch_summary::max_argument_words) {
    ++summary.arguments_left_out;
    return;
  }
  const argument_summary head{is_bound ? argument.binding_number : 0,
                              static_cast<unsigned short>(position),
                              static_cast<unsigned char>(is_bound ? numbers : 0),
                              is_bound && argument.layout.data == nullptr};
  static_assert(sizeof head == sizeof(word));
  std::memcpy(&summary.arguments[summary.argument_words++], &head, sizeof head);
  for (unsigned d = 0; d < numbers; ++d) {
    summary.arguments[summary.argument_words++] =
        is_bound ? static_cast<word>(argument.layout.extents[d]) : address_of(argument.address);
  }
}

inline launch_summary summary_of(const launch_request& request, int site_number) {
  const auto& [grid, block, shared_bytes, stream] = request.geometry;
  launch_summary summary{address_of(stream),
                         site_number,
                         static_cast<unsigned>(shared_bytes),
                         {grid[0], grid[1], grid[2]},
                         pack_block_size(block[0], block[1], block[2]),
                         0,
                         0,
                         {}};
  for (size_t i = 0; i < request.argument_count; ++i) {
    const launch_argument& argument = request.arguments[i];
    if (argument.form != argument_form::other) add_to_summary(summary, argument, i);
  }
  return summary;
}

}  // namespace faultline::detail
