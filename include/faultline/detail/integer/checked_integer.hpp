// fl::i32 and fl::u32 when offsets are checked.
//
// They convert to int or unsigned, so each operator here competes with a built-in one. To capture
// the caller's line, an operator's parameter has to be made by a constructor, but a user-defined
// conversion would lose to the built-in operator. So `integer` derives from the parameter's type,
// `operand`: a conversion to a base class ranks as a standard conversion, and still runs the base's
// constructor.
#pragma once

#include <faultline/detail/integer/operands.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// Argument-dependent lookup searches this namespace for a checked integer, but searches nothing for
// the int of a release build. So that both builds call the same functions, it holds only operators,
// overloads of CUDA's reserved names, and the fallback min and max of min_max.hpp.
namespace checked_integer {
template <class T>
class integer;
}  // namespace checked_integer

using checked_integer::integer;

}  // namespace FAULTLINE_MODE

// These traits are specialised explicitly, because `integer` is still incomplete when its bases
// first use them.
template <class T>
struct builtin<integer<T>> {
  using type = T;
};
template <class T>
struct stored<integer<T>> {
  using type = T;
};

inline namespace FAULTLINE_MODE {

// The result type of an operator: a checked integer for int and unsigned, and otherwise T itself.
template <class T>
using checked_t =
    stl::conditional_t<stl::is_same_v<T, int> || stl::is_same_v<T, unsigned>, integer<T>, T>;

template <class T>
FAULTLINE_INLINE constexpr checked_t<T> as_checked(T value) {
  return value;
}

// Evaluates `a op b`. One operand is the T inside a checked integer, and the other has type Other.
template <class Operation, class T, class Other, bool OtherIsLeft, class Left, class Right>
FAULTLINE_INLINE constexpr auto evaluate(Left& a, Right& b, [[maybe_unused]] const site& where) {
  if constexpr (handling_of<Operation, T, Other, OtherIsLeft>() == handling::forwarded) {
    return Operation::of(static_cast<const Left&>(a), static_cast<const Right&>(b));
  } else {
    return as_checked(apply_checked<Operation>(detail::to_builtin_integer(a),
                                               detail::to_builtin_integer(b), where));
  }
}

// Evaluates `variable op= other`. If the operation is not one that is checked, it is applied to the
// built-in integer as it stands.
template <class Operation, class Assignment, class T, class Other>
FAULTLINE_INLINE constexpr void assign(T& variable, Other& other,
                                       [[maybe_unused]] const site& where) {
  constexpr handling how = handling_of<Assignment, T, Other, false>();
  if constexpr (how == handling::checked) {
    variable = apply_checked<Operation, T>(variable, detail::to_builtin_integer(other), where);
  } else {
    static_assert(overloads_operator<Assignment, T, const Other&, false> ||
                      !overloads_operator<Assignment, T, Other&, false>,
                  "faultline: this operator may change its right operand. Make the left one an "
                  "int or an unsigned.");
    Assignment::of(variable, other);
  }
}

namespace checked_integer {

// A checked integer as an operator's parameter: its value, and the line of the expression.
template <class T>
struct operand {
  T value;
  site where;

  operand() = default;
  FAULTLINE_INLINE constexpr explicit operand(T v) : value(v), where{} {}
  FAULTLINE_INLINE constexpr operand(const integer<T>& i, site caller = site::here())
      : value(i), where(caller) {}
};

// A checked integer on the left of a compound assignment, and the line of the expression. No
// built-in operator competes there, so this need not be a base class.
template <class T>
struct assigned_operand {
  integer<T>& variable;
  site where;

  FAULTLINE_INLINE constexpr assigned_operand(integer<T>& i, site caller = site::here())
      : variable(i), where(caller) {}
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.

#define FAULTLINE_DETAIL_BINARY(name, op, condition)                                 \
  template <class T, class Other,                                                    \
            class = typename condition<operations::name, T, Other, false>::type>     \
  FAULTLINE_INLINE constexpr auto operator op(operand<T> a, Other b) {               \
    return detail::evaluate<operations::name, T, Other, false>(a.value, b, a.where); \
  }                                                                                  \
  template <class T, class Other,                                                    \
            class = typename condition<operations::name, T, Other, true>::type>      \
  FAULTLINE_INLINE constexpr auto operator op(Other a, operand<T> b) {               \
    return detail::evaluate<operations::name, T, Other, true>(a, b.value, b.where);  \
  }

// Operators that cannot overflow are defined too, so that their results are still checked integers.
#define FAULTLINE_DETAIL_DEFINE(name, op) FAULTLINE_DETAIL_BINARY(name, op, if_handled)
FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

#define FAULTLINE_DETAIL_DEFINE(name, op) FAULTLINE_DETAIL_BINARY(name, op, if_forwarded)
FAULTLINE_DETAIL_COMPARING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE
#undef FAULTLINE_DETAIL_BINARY

// `variable op= checked integer`, where the variable is a built-in integer.
#define FAULTLINE_DETAIL_DEFINE(name, op)                                                  \
  template <class T, class Variable, class = typename if_checked_variable<Variable>::type> \
  FAULTLINE_INLINE constexpr Variable& operator op## = (Variable & a, operand<T> b) {      \
    return a = apply_checked<operations::name, Variable>(a, b.value, b.where);             \
  }
FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

template <class T>
FAULTLINE_INLINE constexpr integer<T> operator-(operand<T> a) {
  return checked_arithmetic<T, '-'>(0, a.value, a.where);
}

// fl::i32 and fl::u32 when offsets are checked. It behaves as T does, but +, -, *, <<, their
// assignments, ++ and -- fault if the result is not the true value.
template <class T>
class integer : public operand<T> {
 public:
  // Uninitialised, as an int is. With `{}` it is 0.
  integer() = default;

  // Converts from an integer. As with the built-in type this may wrap: use fl::narrow to check it.
  FAULTLINE_INLINE constexpr integer(T v) : operand<T>(v) {}
  template <class U>
  FAULTLINE_INLINE constexpr integer(const integer<U>& other)
      : operand<T>(static_cast<T>(other.value)) {}

  // Converts to the built-in type, on which arithmetic is not checked.
  FAULTLINE_INLINE constexpr operator T() const { return this->value; }

  // Unary + and ~, which cannot overflow. The result is still checked.
  FAULTLINE_INLINE constexpr integer operator+() const { return *this; }
  FAULTLINE_INLINE constexpr integer operator~() const { return ~this->value; }

#define FAULTLINE_DETAIL_DEFINE(name, op)                                                       \
  template <class Other>                                                                        \
  friend FAULTLINE_INLINE constexpr integer& operator op## = (assigned_operand<T> a, Other b) { \
    detail::assign<operations::name, operations::name##_assign>(a.variable.value, b, a.where);  \
    return a.variable;                                                                          \
  }
  FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
  FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

  // Increment and decrement, which fault on overflow.
  friend FAULTLINE_INLINE constexpr integer& operator++(assigned_operand<T> a) {
    return step<1>(a);
  }
  friend FAULTLINE_INLINE constexpr integer& operator--(assigned_operand<T> a) {
    return step<-1>(a);
  }
  friend FAULTLINE_INLINE constexpr integer operator++(assigned_operand<T> a, int) {
    return step<1>(a).value - 1;
  }
  friend FAULTLINE_INLINE constexpr integer operator--(assigned_operand<T> a, int) {
    return step<-1>(a).value + 1;
  }

 private:
  template <int By>
  static FAULTLINE_INLINE constexpr integer& step(assigned_operand<T> a) {
    return a.variable = checked_arithmetic<T, (By > 0 ? '+' : '-')>(a.variable.value, 1, a.where);
  }
};

#ifdef __CUDACC__
// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define FAULTLINE_DETAIL_DEFINE(name)                                                       \
  template <class T, class... Lanes>                                                        \
  __device__ __forceinline__ integer<T> name(unsigned mask, integer<T> v, Lanes... lanes) { \
    return ::name(mask, v.value, lanes...);                                                 \
  }
FAULTLINE_DETAIL_DEFINE(__shfl_sync)
FAULTLINE_DETAIL_DEFINE(__shfl_up_sync)
FAULTLINE_DETAIL_DEFINE(__shfl_down_sync)
FAULTLINE_DETAIL_DEFINE(__shfl_xor_sync)
#undef FAULTLINE_DETAIL_DEFINE
// NOLINTEND(bugprone-reserved-identifier)
#endif

// NOLINTEND(bugprone-macro-parentheses)
#undef FAULTLINE_DETAIL_OVERFLOWING
#undef FAULTLINE_DETAIL_NOT_OVERFLOWING
#undef FAULTLINE_DETAIL_COMPARING

}  // namespace checked_integer
}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
