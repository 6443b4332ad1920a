// Each of C++'s binary operators as a type, which can apply it and can tell whether an operand has
// brought its own.
#pragma once

#include <faultline/detail/core/compiler.hpp>

// Nothing of ours but these is declared here, so a search for an operator finds the user's alone.
namespace faultline::detail::operations {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators.

// These call each(name, operator). The assignment of `plus` is `plus_assign`.
#define FAULTLINE_DETAIL_OVERFLOWING(each) \
  each(plus, +) each(minus, -) each(times, *) each(shift_left, <<)
#define FAULTLINE_DETAIL_NOT_OVERFLOWING(each)                                         \
  each(divide, /) each(remainder, %) each(bit_and, &) each(bit_or, |) each(bit_xor, ^) \
      each(shift_right, >>)
#define FAULTLINE_DETAIL_COMPARING(each)                                                \
  each(equal, ==) each(unequal, !=) each(less, <) each(greater, >) each(less_equal, <=) \
      each(greater_equal, >=)

// What `rival` gives where no operator of the user's is as good a match.
struct no_own_operator {};

// `rival` has an operator that beats the built-in one, and ties with or loses to a user's.
#define FAULTLINE_DETAIL_OPERATION(name, op)                                                 \
  namespace rival {                                                                          \
  template <class Left, class Right>                                                         \
  FAULTLINE_HOST_DEVICE no_own_operator operator op(Left, Right);                            \
  template <class Left, class Right>                                                         \
  FAULTLINE_HOST_DEVICE auto name(Left& a, Right& b) -> decltype(a op b);                    \
  }                                                                                          \
  struct name {                                                                              \
    template <class Left, class Right>                                                       \
    static FAULTLINE_INLINE constexpr auto of(Left&& a, Right&& b) {                         \
      return a op b;                                                                         \
    }                                                                                        \
    template <class Left, class Right>                                                       \
    using with_rival = decltype(rival::name(stl::declval<Left&>(), stl::declval<Right&>())); \
    template <class Left, class Right>                                                       \
    using as_function = decltype(operator op(stl::declval<Left>(), stl::declval<Right>()));  \
    template <class Left, class Right>                                                       \
    using as_member = decltype(stl::declval<Left>().operator op(stl::declval<Right>()));     \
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
FAULTLINE_INLINE constexpr bool has_own() {
  using PlainLeft = stl::remove_reference_t<Left>;
  using PlainRight = stl::remove_reference_t<Right>;
  if constexpr (stl::is_enum_v<PlainLeft> || stl::is_enum_v<PlainRight>) {
    // A call by name would also find the operators of any class that an enum converts to.
    using Result = typename result_of_call<Operation::template with_rival, Left, Right>::type;
    return !stl::is_same_v<Result, no_own_operator>;
  } else if constexpr (stl::is_class_v<PlainLeft> || stl::is_class_v<PlainRight> ||
                       stl::is_union_v<PlainLeft> || stl::is_union_v<PlainRight>) {
    return result_of_call<Operation::template as_function, Left, Right>::exists ||
           result_of_call<Operation::template as_member, Left, Right>::exists;
  } else {
    return false;
  }
}

}  // namespace faultline::detail::operations
