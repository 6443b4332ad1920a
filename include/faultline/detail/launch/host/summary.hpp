// Packs what a crash report needs of a launch into the summary that the device logs.
#pragma once

#include <cstring>

#include <faultline/detail/fault/channel.hpp>
#include <faultline/detail/launch/host/request.hpp>

namespace faultline::detail {

inline argument_summary head_of(const launch_argument& argument, size_t position) {
  const auto place = static_cast<unsigned short>(position);
  if (argument.form == argument_form::raw_pointer) return {0, place, 0, logged_form::address};
  if (argument.form == argument_form::number) {
    return {argument.binding_number, place, 0, argument.number_form};
  }
  logged_form form =
      argument.is_possibly_freed ? logged_form::possibly_freed : logged_form::extents;
  if (argument.layout.data == nullptr) form = logged_form::absent;
  return {argument.binding_number, place, static_cast<unsigned char>(argument.layout.rank), form};
}

inline void add_to_summary(launch_summary& summary, const launch_argument& argument,
                           size_t position) {
  const argument_summary head = head_of(argument, position);
  if (summary.argument_words + 1 + head.words() > launch_summary::max_argument_words) {
    ++summary.arguments_left_out;
    return;
  }
  static_assert(sizeof head == sizeof(word));
  std::memcpy(&summary.arguments[summary.argument_words++], &head, sizeof head);
  for (unsigned d = 0; d < head.rank; ++d) {
    summary.arguments[summary.argument_words++] = static_cast<word>(argument.layout.extents[d]);
  }
  if (head.rank != 0) return;
  summary.arguments[summary.argument_words++] =
      head.form == logged_form::address ? address_of(argument.address) : argument.number;
}

inline launch_summary summary_of(const launch_request& request, int site_number, unsigned caller) {
  const launch_geometry& geometry = request.geometry;
  const auto& grid = geometry.grid;
  const auto& block = geometry.block;
  launch_summary summary{address_of(geometry.stream),
                         site_number,
                         static_cast<unsigned>(geometry.shared_bytes),
                         {grid[0], grid[1], grid[2]},
                         pack_block_size(block[0], block[1], block[2]),
                         caller,
                         0,
                         0,
                         {}};
  size_t parameters = 0;
  for (size_t i = 0; i < request.argument_count; ++i) {
    const launch_argument& argument = request.arguments[i];
    if (!argument.continues_struct) ++parameters;
    if (argument.form != argument_form::other) add_to_summary(summary, argument, parameters - 1);
  }
  return summary;
}

}  // namespace faultline::detail
