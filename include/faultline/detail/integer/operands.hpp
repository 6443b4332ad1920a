// Decides how a checked integer's operator handles each type of operand, so that the result is the
// one that a built-in integer would give.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/integer/checked_arithmetic.hpp>
#include <faultline/detail/integer/operations.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

enum class handling : unsigned char {
  // Faultline's operator is not a candidate. The checked integer converts to its built-in type, and
  // the built-in operator or the user's is used.
  none,
  // The operation is checked. The other operand is an integer, or converts to one and does not
  // overload this operator.
  checked,
  // The other operand overloads this operator, and Faultline's calls that with the built-in
  // integer. Otherwise an overload that requires is_integral would be rejected, and the operand
  // would be converted to a number instead.
  forwarded,
};

template <class T>
inline constexpr bool is_checked_integer = !stl::is_same_v<stored_t<T>, T>;

// Whether Other overloads this operator for use with a T.
template <class Operation, class T, class Other, bool OtherIsLeft>
inline constexpr bool overloads_operator =
    operations::calls_user_operator<Operation, stl::conditional_t<OtherIsLeft, Other, T&>,
                                    stl::conditional_t<OtherIsLeft, T&, Other>>();

template <class Operation, class T, class Other, bool OtherIsLeft>
FAULTLINE_INLINE constexpr handling handling_of() {
  if constexpr (is_checked_integer<Other>) {
    // When both are checked, only one of the two overloads may be a candidate.
    return OtherIsLeft ? handling::none : handling::checked;
  } else if constexpr (!is_integer<Other> && !stl::is_floating_point_v<builtin_t<Other>>) {
    return handling::none;
  } else if constexpr (!stl::is_copy_constructible_v<Other>) {
    // Faultline's operators take operands by value, since a kernel cannot bind a reference to a
    // constexpr variable.
    return handling::none;
  } else if constexpr (overloads_operator<Operation, T, const Other&, OtherIsLeft>) {
    return handling::forwarded;
  } else if constexpr (overloads_operator<Operation, T, Other&, OtherIsLeft> ||
                       overloads_operator<Operation, T, Other, OtherIsLeft>) {
    return handling::none;  // The operator may modify its operand, so it must not get a copy.
  } else {
    return is_integer<Other> ? handling::checked : handling::none;
  }
}

// These constraints are traits, and not enable_if_t, so that nvcc captures the caller's line: see
// core/site.hpp.
template <class Operation, class T, class Other, bool OtherIsLeft>
struct if_handled
    : stl::enable_if<handling_of<Operation, T, Other, OtherIsLeft>() != handling::none> {};

template <class Operation, class T, class Other, bool OtherIsLeft>
struct if_forwarded
    : stl::enable_if<handling_of<Operation, T, Other, OtherIsLeft>() == handling::forwarded> {};

// Enables the check of `variable op= checked integer` for built-in variables of 32 bits or more.
// Assigning to a narrower one is taken to truncate on purpose.
template <class Variable>
struct if_checked_variable
    : stl::enable_if<stl::is_same_v<Variable, int> || stl::is_same_v<Variable, unsigned> ||
                     stl::is_same_v<Variable, long> || stl::is_same_v<Variable, unsigned long> ||
                     stl::is_same_v<Variable, long long> ||
                     stl::is_same_v<Variable, unsigned long long>> {};

// The character by which checked_arithmetic knows an operation, or 0 for one that it does not
// implement.
template <class Operation>
inline constexpr char operator_symbol = '\0';
template <>
inline constexpr char operator_symbol<operations::plus> = '+';
template <>
inline constexpr char operator_symbol<operations::minus> = '-';
template <>
inline constexpr char operator_symbol<operations::times> = '*';

// Clamps a 128-bit operand to the 64 bits that a record holds. It keeps its sign, and is still too
// large for any result.
template <class Integer>
FAULTLINE_INLINE constexpr auto clamp_to_64_bits(Integer i) {
  if constexpr (sizeof(Integer) > sizeof(int64_t)) {
    return detail::widen(i);
  } else {
    return i;
  }
}

// `a op b` on built-in integers, with a fault on overflow. The result has type Target, or by
// default that of the built-in operator. A result of 128 bits is not checked.
template <class Operation, class Target = void, class Left, class Right>
FAULTLINE_INLINE constexpr auto apply_checked(Left a, Right b, [[maybe_unused]] const site& where) {
  constexpr bool is_left_shift = stl::is_same_v<Operation, operations::shift_left>;
  constexpr bool is_shift = is_left_shift || stl::is_same_v<Operation, operations::shift_right>;
  using Common = stl::conditional_t<is_shift, decltype(+a), decltype(a + b)>;
  using Result = stl::conditional_t<stl::is_void_v<Target>, Common, Target>;
  constexpr bool is_narrow = sizeof(Result) <= sizeof(int64_t);
  if constexpr (is_narrow && is_left_shift) {
    return checked_shift<Result>(+a, clamp_to_64_bits(+b), where);
  } else if constexpr (is_narrow && operator_symbol<Operation> != '\0') {
    return checked_arithmetic<Result, operator_symbol<Operation>>(+a, clamp_to_64_bits(+b), where);
  } else if constexpr (is_shift) {
    return static_cast<Result>(Operation::of(+a, +b));
  } else {
    return static_cast<Result>(Operation::of(static_cast<Common>(a), static_cast<Common>(b)));
  }
}

// The built-in integer that an operand converts to implicitly.
template <class Other>
FAULTLINE_INLINE constexpr builtin_t<Other> to_builtin_integer(Other& other) {
  return other;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
