// Decides whether an output in fl::writes_all can be filled without harm to a correct kernel.
#pragma once

#include <faultline/detail/launch/host/element_overlap.hpp>
#include <faultline/detail/launch/host/fill_patterns.hpp>
#include <faultline/detail/runtime/process/cuda_driver.hpp>

namespace faultline::detail {

// Why an output is left alone. Each ends a sentence about it.
inline constexpr const char* not_an_argument =
    "it is not itself a writable argument of an fl::launch.";
inline constexpr const char* overlaps_bound_argument =
    "it overlaps another argument, as in an in-place call.";
inline constexpr const char* overlaps_raw_pointer =
    "it may overlap another argument, which is a raw pointer or a struct that points into the same "
    "allocation. Pass that pointer on its own, with its bounds.";
inline constexpr const char* overlaps_itself = "its strides may give two elements one address.";
inline constexpr const char* too_few_bits =
    "it is so small that a correct kernel could write the whole pattern by chance.";

// A pointer with no bounds may reach anything from its address to the end of its allocation. One to
// the output's end may reach back, unless that is where another allocation starts.
inline byte_range addresses_that_reach(byte_range output, cuda_driver& driver) {
  const std::optional<mapped_range> own = driver.mapping_at(output.begin);
  const std::optional<mapped_range> next = driver.mapping_at(output.end);
  const bool next_is_another = next && next->begin == output.end;
  return {own ? own->begin : output.begin, output.end + (next_is_another ? 0 : 1)};
}

// In a packed struct, a pointer may start at any byte.
inline bool may_point_into(const launch_argument& argument, byte_range reached_from) {
  if (argument.form == argument_form::raw_pointer) {
    return reached_from.holds(address_of(argument.address));
  }
  for (size_t at = 0; at + sizeof(void*) <= argument.bytes; ++at) {
    const void* member = nullptr;
    std::memcpy(static_cast<void*>(&member), static_cast<const char*>(argument.address) + at,
                sizeof member);
    if (reached_from.holds(address_of(member))) return true;
  }
  return false;
}

inline int64_t size_in_bytes(const element_layout& layout) {
  return wrapping_mul(count_of(layout), layout.element_size);
}

// A helper may have narrowed the output before it became an argument, which then is not it.
inline bool stands_for(const launch_argument& argument, const marked_output& output) {
  if (argument.form == argument_form::other) return false;
  return argument.is_writable && argument.address == output.address &&
         (argument.form == argument_form::raw_pointer ||
          size_in_bytes(argument.layout) >= size_in_bytes(output.sweep.layout));
}

inline const launch_argument* argument_of(const marked_output& output,
                                          const launch_request& request) {
  for (size_t i = 0; i < request.argument_count; ++i) {
    if (stands_for(request.arguments[i], output)) return &request.arguments[i];
  }
  return nullptr;
}

// Null if it can be filled and scanned. The output has elements.
inline const char* reason_to_leave(const marked_output& output, const launch_request& request,
                                   cuda_driver& driver) {
  const output_sweep& sweep = output.sweep;
  const launch_argument* const own = argument_of(output, request);
  if (own == nullptr) return not_an_argument;
  if (may_overlap_itself(sweep.layout)) return overlaps_itself;

  const byte_range reached_from = addresses_that_reach(bytes_of(sweep.layout), driver);
  for (size_t i = 0; i < request.argument_count; ++i) {
    const launch_argument& other = request.arguments[i];
    if (&other == own) continue;
    if (other.form == argument_form::bound) {
      if (may_overlap(sweep.layout, other.layout)) return overlaps_bound_argument;
    } else if (may_point_into(other, reached_from)) {
      return overlaps_raw_pointer;
    }
  }
  return sweep.least_to_report > static_cast<word>(sweep.count) ? too_few_bits : nullptr;
}

}  // namespace faultline::detail
