// A type for each of C++'s binary operators. It can apply the operator, and can detect whether an
// operand overloads it.
#pragma once

#include <faultline/detail/core/compiler.hpp>

// Declare nothing else in this namespace, so that a search for an operator from here finds only the
// user's.
namespace faultline::detail::operations {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.

// These expand to each(name, operator) for a list of operators. A compound assignment is named with
// a suffix, as in `plus_assign`.
#define FAULTLINE_DETAIL_OVERFLOWING(each) \
  each(plus, +) each(minus, -) each(times, *) each(shift_left, <<)
#define FAULTLINE_DETAIL_NOT_OVERFLOWING(each)                                         \
  each(divide, /) each(remainder, %) each(bit_and, &) each(bit_or, |) each(bit_xor, ^) \
      each(shift_right, >>)
#define FAULTLINE_DETAIL_COMPARING(each)                                                \
  each(equal, ==) each(unequal, !=) each(less, <) each(greater, >) each(less_equal, <=) \
      each(greater_equal, >=)

// The result type of the catch-all operators below. Getting it means that no operator of the user's
// is as good a match.
struct no_user_operator {};

// Defines the type for one operator. `of` applies it, and the three aliases are ways to detect a
// user's overload. The catch-all operator beats the built-in one, but ties with or loses to a
// user's.
#define FAULTLINE_DETAIL_OPERATION(name, op)                                                \
  namespace catch_all {                                                                     \
  template <class Left, class Right>                                                        \
  FAULTLINE_HOST_DEVICE no_user_operator operator op(Left, Right);                          \
  template <class Left, class Right>                                                        \
  FAULTLINE_HOST_DEVICE auto name(Left& a, Right& b) -> decltype(a op b);                   \
  }                                                                                         \
  struct name {                                                                             \
    template <class Left, class Right>                                                      \
    static FAULTLINE_INLINE constexpr auto of(Left&& a, Right&& b) {                        \
      return a op b;                                                                        \
    }                                                                                       \
    template <class Left, class Right>                                                      \
    using with_catch_all =                                                                  \
        decltype(catch_all::name(stl::declval<Left&>(), stl::declval<Right&>()));           \
    template <class Left, class Right>                                                      \
    using as_function = decltype(operator op(stl::declval<Left>(), stl::declval<Right>())); \
    template <class Left, class Right>                                                      \
    using as_member = decltype(stl::declval<Left>().operator op(stl::declval<Right>()));    \
  };
#define FAULTLINE_DETAIL_WITH_ASSIGNMENT(name, op) \
  FAULTLINE_DETAIL_OPERATION(name, op) FAULTLINE_DETAIL_OPERATION(name##_assign, op## =)

FAULTLINE_DETAIL_OVERFLOWING(FAULTLINE_DETAIL_WITH_ASSIGNMENT)
FAULTLINE_DETAIL_NOT_OVERFLOWING(FAULTLINE_DETAIL_WITH_ASSIGNMENT)
FAULTLINE_DETAIL_COMPARING(FAULTLINE_DETAIL_OPERATION)

#undef FAULTLINE_DETAIL_OPERATION
#undef FAULTLINE_DETAIL_WITH_ASSIGNMENT
// NOLINTEND(bugprone-macro-parentheses)

template <template <class, class> class Call, class Left, class Right, class = void>
struct result_of_call {
  static constexpr bool exists = false;
  using type = void;
};
template <template <class, class> class Call, class Left, class Right>
struct result_of_call<Call, Left, Right, stl::void_t<Call<Left, Right>>> {
  static constexpr bool exists = true;
  using type = Call<Left, Right>;
};

// Whether `Left op Right` calls a function of the user's, where one side is a built-in number.
template <class Operation, class Left, class Right>
FAULTLINE_INLINE constexpr bool calls_user_operator() {
  using PlainLeft = stl::remove_reference_t<Left>;
  using PlainRight = stl::remove_reference_t<Right>;
  if constexpr (stl::is_enum_v<PlainLeft> || stl::is_enum_v<PlainRight>) {
    // Calling `operator op` by name would also find the operators of any class that an enum
    // converts to, so enums use the catch-all.
    using Result = typename result_of_call<Operation::template with_catch_all, Left, Right>::type;
    return !stl::is_same_v<Result, no_user_operator>;
  } else if constexpr (stl::is_class_v<PlainLeft> || stl::is_class_v<PlainRight> ||
                       stl::is_union_v<PlainLeft> || stl::is_union_v<PlainRight>) {
    return result_of_call<Operation::template as_function, Left, Right>::exists ||
           result_of_call<Operation::template as_member, Left, Right>::exists;
  } else {
    return false;
  }
}

}  // namespace faultline::detail::operations
