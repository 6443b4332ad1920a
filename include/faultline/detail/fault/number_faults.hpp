// Reports a fault in a thread's own numbers, where no memory is involved.
#pragma once

#include <faultline/detail/fault/make_binding_info.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// Reports an overflow or a narrowing. The last number is the wrapped result.
template <check_type Check, class Result, class... Number>
FAULTLINE_FAILURE void fail_arithmetic(site where, const char* operation, Number... numbers) {
  constexpr auto spec = packed_spec::of(check_spec{Check}.with_numbers(sizeof...(Number)));
  report_fault({where, type_only_binding<Result>(), operation}, fault_kind::offset_overflow, spec,
               nullptr, [&](raw_fault& raw) { raw.set_numbers(numbers...); });
}

// `source` is the condition and then each number's expression, with commas between. The user's
// `message` may be null. If it is not, `source` has it too, after the condition.
template <class... Number>
FAULTLINE_FAILURE void fail_assertion(site where, const char* source, const char* message,
                                      Number... numbers) {
  constexpr auto spec =
      packed_spec::of(check_spec{check_type::assertion}.with_numbers(sizeof...(Number)));
  report_fault({where, {}, source, {}, message}, fault_kind::assertion, spec, nullptr,
               [&](raw_fault& raw) { raw.set_numbers(numbers...); });
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
