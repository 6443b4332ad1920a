// fl::i32 and fl::u32 when offsets are checked.
//
// They convert to the built-in type, so each operator here competes with a built-in one. To learn
// the caller's line, its parameter has to be made by a constructor, and a user-defined conversion
// would lose that competition. So `integer` derives from the parameter's type, `operand`: a
// conversion to a base ranks as a standard one, and still runs the base's constructor.
#pragma once

#include <faultline/detail/integer/operands.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// An int brings no names to argument-dependent lookup, so this namespace holds only the operators,
// the overloads of CUDA's reserved names, and the last resort in min_max.hpp.
namespace checked_integer {
template <class T>
class integer;
}  // namespace checked_integer

using checked_integer::integer;

}  // namespace FAULTLINE_MODE

// These are specialised by hand, because the class's own bases use them before it is complete.
template <class T>
struct builtin<integer<T>> {
  using type = T;
};
template <class T>
struct stored<integer<T>> {
  using type = T;
};

inline namespace FAULTLINE_MODE {

// A 32-bit result stays checked. Any other has the built-in operator's type.
template <class T>
using checked_t =
    stl::conditional_t<stl::is_same_v<T, int> || stl::is_same_v<T, unsigned>, integer<T>, T>;

template <class T>
FAULTLINE_INLINE constexpr checked_t<T> stay_checked(T value) {
  return value;
}

// `a op b`, where one side was a checked integer and is now a T, and the other is an Other.
template <class Operation, class T, class Other, bool OtherIsLeft, class Left, class Right>
FAULTLINE_INLINE constexpr auto evaluate(Left& a, Right& b, [[maybe_unused]] const site& where) {
  if constexpr (treatment_of<Operation, T, Other, OtherIsLeft>() == treatment::forwarded) {
    return Operation::of(static_cast<const Left&>(a), static_cast<const Right&>(b));
  } else {
    return stay_checked(operate<Operation>(detail::integer_in(a), detail::integer_in(b), where));
  }
}

// `variable op= other`. Whatever is not checked is done to the built-in integer itself.
template <class Operation, class Assignment, class T, class Other>
FAULTLINE_INLINE constexpr void assign(T& variable, Other& other,
                                       [[maybe_unused]] const site& where) {
  constexpr treatment how = treatment_of<Assignment, T, Other, false>();
  if constexpr (how == treatment::checked) {
    variable = operate<Operation, T>(variable, detail::integer_in(other), where);
  } else {
    static_assert(brings_operator<Assignment, T, const Other&, false> ||
                      !brings_operator<Assignment, T, Other&, false>,
                  "faultline: this operator may change its right operand. Make the left one an "
                  "int or an unsigned.");
    Assignment::of(variable, other);
  }
}

namespace checked_integer {

template <class T>
struct operand {
  T value;
  site where;

  operand() = default;
  FAULTLINE_INLINE constexpr explicit operand(T v) : value(v), where{} {}
  FAULTLINE_INLINE constexpr operand(const integer<T>& i, site caller = site::here())
      : value(i), where(caller) {}
};

// The left side of an assignment, where no built-in operator competes.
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

// The operators that cannot overflow are defined so that their results stay checked.
#define FAULTLINE_DETAIL_DEFINE(name, op) FAULTLINE_DETAIL_BINARY(name, op, if_treated)
FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

#define FAULTLINE_DETAIL_DEFINE(name, op) FAULTLINE_DETAIL_BINARY(name, op, if_forwarded)
FAULTLINE_DETAIL_COMPARING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE
#undef FAULTLINE_DETAIL_BINARY

#define FAULTLINE_DETAIL_DEFINE(name, op)                                                  \
  template <class T, class Variable, class = typename if_checked_variable<Variable>::type> \
  FAULTLINE_INLINE constexpr Variable& operator op## = (Variable & a, operand<T> b) {      \
    return a = operate<operations::name, Variable>(a, b.value, b.where);                   \
  }
FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

template <class T>
FAULTLINE_INLINE constexpr integer<T> operator-(operand<T> a) {
  return checked_arithmetic<T, '-'>(0, a.value, a.where);
}

template <class T>
class integer : public operand<T> {
 public:
  integer() = default;

  // As with the built-in type, an implicit conversion may wrap. fl::narrow is the checked one.
  FAULTLINE_INLINE constexpr integer(T v) : operand<T>(v) {}
  template <class U>
  FAULTLINE_INLINE constexpr integer(const integer<U>& other)
      : operand<T>(static_cast<T>(other.value)) {}

  FAULTLINE_INLINE constexpr operator T() const { return this->value; }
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
