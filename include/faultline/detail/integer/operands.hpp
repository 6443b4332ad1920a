// What a checked integer does with each kind of operand, so that the result is the one that the
// built-in integer gives.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/integer/checked_arithmetic.hpp>
#include <faultline/detail/integer/operations.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

enum class treatment : unsigned char {
  // Our operator is no candidate. The checked integer converts, for the built-in one or the user's.
  none,
  // The other operand is an integer, or converts to one and has no such operator of its own.
  checked,
  // The other operand's own operator gets the built-in integer. Left to itself, a template that
  // asks for is_integral would drop out, and the operand would convert to a number instead.
  forwarded,
};

template <class T>
inline constexpr bool is_checked_integer = !stl::is_same_v<stored_t<T>, T>;

// Whether Other, beside a T, has its own operator.
template <class Operation, class T, class Other, bool OtherIsLeft>
inline constexpr bool brings_operator =
    operations::has_own<Operation, stl::conditional_t<OtherIsLeft, Other, T&>,
                        stl::conditional_t<OtherIsLeft, T&, Other>>();

template <class Operation, class T, class Other, bool OtherIsLeft>
FAULTLINE_INLINE constexpr treatment treatment_of() {
  if constexpr (is_checked_integer<Other>) {
    return OtherIsLeft ? treatment::none : treatment::checked;  // One candidate for i32 * i32.
  } else if constexpr (!is_integer<Other> && !stl::is_floating_point_v<builtin_t<Other>>) {
    return treatment::none;
  } else if constexpr (!stl::is_copy_constructible_v<Other>) {
    // Operands are taken by value, since a kernel cannot refer to a constexpr variable.
    return treatment::none;
  } else if constexpr (brings_operator<Operation, T, const Other&, OtherIsLeft>) {
    return treatment::forwarded;
  } else if constexpr (brings_operator<Operation, T, Other&, OtherIsLeft> ||
                       brings_operator<Operation, T, Other, OtherIsLeft>) {
    return treatment::none;  // It may change its operand, which must then be no copy.
  } else {
    return is_integer<Other> ? treatment::checked : treatment::none;
  }
}

// The constraints are traits so that the caller's line survives: see core/site.hpp.
template <class Operation, class T, class Other, bool OtherIsLeft>
struct if_treated
    : stl::enable_if<treatment_of<Operation, T, Other, OtherIsLeft>() != treatment::none> {};

template <class Operation, class T, class Other, bool OtherIsLeft>
struct if_forwarded
    : stl::enable_if<treatment_of<Operation, T, Other, OtherIsLeft>() == treatment::forwarded> {};

// A built-in variable whose assignments are checked. A narrower one is there to truncate.
template <class Variable>
struct if_checked_variable
    : stl::enable_if<stl::is_same_v<Variable, int> || stl::is_same_v<Variable, unsigned> ||
                     stl::is_same_v<Variable, long> || stl::is_same_v<Variable, unsigned long> ||
                     stl::is_same_v<Variable, long long> ||
                     stl::is_same_v<Variable, unsigned long long>> {};

// What checked_arithmetic calls an operation, or 0 if it does not have it.
template <class Operation>
inline constexpr char overflow_code = '\0';
template <>
inline constexpr char overflow_code<operations::plus> = '+';
template <>
inline constexpr char overflow_code<operations::minus> = '-';
template <>
inline constexpr char overflow_code<operations::times> = '*';

// A record holds 64 bits. A wider number keeps its sign, and stays too large for any result.
template <class Integer>
FAULTLINE_INLINE constexpr auto within_64_bits(Integer i) {
  if constexpr (sizeof(Integer) > sizeof(int64_t)) {
    return detail::widen(i);
  } else {
    return i;
  }
}

// The value of `a op b` on built-in integers, in Target or by default in the built-in operator's
// type. A result of 128 bits is not checked.
template <class Operation, class Target = void, class Left, class Right>
FAULTLINE_INLINE constexpr auto operate(Left a, Right b, [[maybe_unused]] const site& where) {
  constexpr bool is_left_shift = stl::is_same_v<Operation, operations::shift_left>;
  constexpr bool is_shift = is_left_shift || stl::is_same_v<Operation, operations::shift_right>;
  using Common = stl::conditional_t<is_shift, decltype(+a), decltype(a + b)>;
  using Result = stl::conditional_t<stl::is_void_v<Target>, Common, Target>;
  constexpr bool is_narrow = sizeof(Result) <= sizeof(int64_t);
  if constexpr (is_narrow && is_left_shift) {
    return checked_shift<Result>(+a, within_64_bits(+b), where);
  } else if constexpr (is_narrow && overflow_code<Operation> != '\0') {
    return checked_arithmetic<Result, overflow_code<Operation>>(+a, within_64_bits(+b), where);
  } else if constexpr (is_shift) {
    return static_cast<Result>(Operation::of(+a, +b));
  } else {
    return static_cast<Result>(Operation::of(static_cast<Common>(a), static_cast<Common>(b)));
  }
}

// An operand that is treated as checked, by its implicit conversion.
template <class Other>
FAULTLINE_INLINE constexpr builtin_t<Other> integer_in(Other& other) {
  return other;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
