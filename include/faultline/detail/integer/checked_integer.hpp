// fl::i32 and fl::u32 when offsets are checked.
//
// They convert to the built-in type, so each operator here competes with a built-in one. To learn
// the caller's line, its parameter has to be made by a constructor, and a user-defined conversion
// would lose that competition. So `integer` derives from the parameter's type, `operand`: a
// conversion to a base ranks as a standard one, and still runs the base's constructor.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/integer/checked_arithmetic.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// An int brings no names to argument-dependent lookup, so this namespace holds only the operators,
// and the overloads of CUDA's own functions.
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

// The value of a op b in Result, or by default in the built-in operator's type. '<' is a shift.
template <char Operation, class Result = void, class A, class B>
FAULTLINE_INLINE constexpr auto operate(A a, B b, const site& where) {
  if constexpr (!stl::is_integral_v<A> || !stl::is_integral_v<builtin_t<B>>) {
    using Common = decltype(a + b);
    return apply<Operation>(static_cast<Common>(a), static_cast<Common>(b));
  } else {
    const auto right = static_cast<builtin_t<B>>(b);
    using Builtin = stl::conditional_t<Operation == '<', decltype(+a), decltype(a + right)>;
    using R = stl::conditional_t<stl::is_void_v<Result>, Builtin, Result>;
    if constexpr (Operation == '<') {
      return checked_shift<R>(a, right, where);
    } else {
      return checked_arithmetic<R, Operation>(a, right, where);
    }
  }
}

template <class A, class B>
using common_t = decltype(stl::declval<A>() + stl::declval<builtin_t<B>>());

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

// The operators that cannot overflow are defined only so that their results stay checked.
#define FAULTLINE_DETAIL_OVERFLOWING(X) X(+, '+') X(-, '-') X(*, '*') X(<<, '<')
#define FAULTLINE_DETAIL_NOT_OVERFLOWING(X) X(/) X(%) X(&) X(|) X(^)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.

template <class T>
struct if_number : stl::enable_if<stl::is_arithmetic_v<builtin_t<T>>> {};

// A checked integer on the left, and any number on the right.
#define FAULTLINE_DETAIL_DEFINE(op, code)                          \
  template <class T, class B, class = typename if_number<B>::type> \
  FAULTLINE_INLINE constexpr auto operator op(operand<T> a, B b) { \
    return stay_checked(operate<code>(a.value, b, a.where));       \
  }
FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

#define FAULTLINE_DETAIL_DEFINE(op)                                                              \
  template <class T, class B, class = typename if_number<B>::type>                               \
  FAULTLINE_INLINE constexpr auto operator op(operand<T> a, B b) {                               \
    return stay_checked(static_cast<common_t<T, B>>(a.value) op static_cast<common_t<T, B>>(b)); \
  }
FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

template <class T, class B>
FAULTLINE_INLINE constexpr integer<T> operator>>(operand<T> a, B b) {
  return a.value >> static_cast<builtin_t<B>>(b);
}

template <class T>
FAULTLINE_INLINE constexpr integer<T> operator-(operand<T> a) {
  return checked_arithmetic<T, '-'>(0, a.value, a.where);
}

// A built-in A on the left. A template for any A would tie with the ones above on i32 * i32.
template <class A, class T>
struct left_operand {
#define FAULTLINE_DETAIL_DEFINE(op, code)                                      \
  friend FAULTLINE_INLINE constexpr auto operator op(A a, operand<T> b) {      \
    return stay_checked(operate<code>(a, b.value, b.where));                   \
  }                                                                            \
  friend FAULTLINE_INLINE constexpr A& operator op## = (A & a, operand<T> b) { \
    return a = static_cast<A>(operate<code, A>(a, b.value, b.where));          \
  }
  FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

#define FAULTLINE_DETAIL_DEFINE(op)                                                              \
  friend FAULTLINE_INLINE constexpr auto operator op(A a, operand<T> b) {                        \
    return stay_checked(static_cast<common_t<A, T>>(a) op static_cast<common_t<A, T>>(b.value)); \
  }
  FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

  friend FAULTLINE_INLINE constexpr auto operator>>(A a, operand<T> b) {
    return stay_checked(a >> b.value);
  }
};

// CUDA's min and max compare in the common type. These are not templates, so they also win over
// a std::min that is in scope. The brackets protect their names from macros.
template <class A, class B>
struct min_max_overloads {
  using Common = common_t<builtin_t<A>, B>;

  friend FAULTLINE_INLINE constexpr checked_t<Common>(min)(A a, B b) {
    return static_cast<Common>(b) < static_cast<Common>(a) ? static_cast<Common>(b)
                                                           : static_cast<Common>(a);
  }
  friend FAULTLINE_INLINE constexpr checked_t<Common>(max)(A a, B b) {
    return static_cast<Common>(a) < static_cast<Common>(b) ? static_cast<Common>(b)
                                                           : static_cast<Common>(a);
  }
};

// Gives integer<T> its operators, min and max with each of these built-in types.
template <class T, class... Builtin>
struct mixes_with : left_operand<Builtin, T>...,
                    min_max_overloads<Builtin, integer<T>>...,
                    min_max_overloads<integer<T>, Builtin>...,
                    min_max_overloads<integer<T>, integer<int>>,
                    min_max_overloads<integer<T>, integer<unsigned>> {};

template <class T>
class integer : public operand<T>,
                mixes_with<T, int, unsigned, long, unsigned long, long long, unsigned long long,
                           float, double> {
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

#define FAULTLINE_DETAIL_DEFINE(op, code)                                                   \
  template <class B>                                                                        \
  friend FAULTLINE_INLINE constexpr integer& operator op## = (assigned_operand<T> a, B b) { \
    return a.variable = static_cast<T>(operate<code, T>(a.variable.value, b, a.where));     \
  }
  FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
#undef FAULTLINE_DETAIL_DEFINE

#define FAULTLINE_DETAIL_DEFINE(op)                           \
  template <class B>                                          \
  FAULTLINE_INLINE constexpr integer& operator op## = (B b) { \
    return *this = static_cast<T>(*this op b);                \
  }
  FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_DEFINE)
  FAULTLINE_DETAIL_DEFINE(>>)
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

}  // namespace checked_integer
}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
