// min and max of checked integers. A user's own min or max that takes an int is always a better
// match. The parentheses around the names keep macros named min and max from expanding.
#pragma once

#include <faultline/detail/integer/checked_integer.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {
namespace checked_integer {

template <class Given, class T>
struct if_stored_as : stl::enable_if<stl::is_same_v<stored_t<Given>, T>> {};

// A parameter that takes a T or a checked T. It needs a user-defined conversion, which is the worst
// kind of match, so any other overload wins.
template <class T>
struct checked_or_plain {
  T value;

  template <class Given, class = typename if_stored_as<Given, T>::type>
  FAULTLINE_INLINE constexpr checked_or_plain(Given given) : value(given) {}
};

// The fallback for `using std::min; min(i, 3)`, where std::min fails because it deduces two types.
// They are templates so that they lose a tie, and take a non-type parameter so that min<int> does
// not name them.
#define FAULTLINE_DETAIL_DEFINE(T)                                                           \
  template <int = 0>                                                                         \
  FAULTLINE_INLINE constexpr integer<T>(min)(checked_or_plain<T> a, checked_or_plain<T> b) { \
    return b.value < a.value ? b.value : a.value;                                            \
  }                                                                                          \
  template <int = 0>                                                                         \
  FAULTLINE_INLINE constexpr integer<T>(max)(checked_or_plain<T> a, checked_or_plain<T> b) { \
    return a.value < b.value ? b.value : a.value;                                            \
  }
FAULTLINE_DETAIL_DEFINE(int)
FAULTLINE_DETAIL_DEFINE(unsigned)
#undef FAULTLINE_DETAIL_DEFINE

}  // namespace checked_integer
}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail

#ifdef __CUDACC__

// These are global, as CUDA's min and max for int and unsigned are, so a declaration that hides
// those hides these too. Like CUDA's, they compare in the common type, and are not templates, so
// that they win over std::min.
#define FAULTLINE_DETAIL_PAIR(Common, Left, Right)                                      \
  FAULTLINE_INLINE constexpr faultline::detail::integer<Common>(min)(Left a, Right b) { \
    return (faultline::detail::checked_integer::min)(static_cast<Common>(a),            \
                                                     static_cast<Common>(b));           \
  }                                                                                     \
  FAULTLINE_INLINE constexpr faultline::detail::integer<Common>(max)(Left a, Right b) { \
    return (faultline::detail::checked_integer::max)(static_cast<Common>(a),            \
                                                     static_cast<Common>(b));           \
  }
#define FAULTLINE_DETAIL_DEFINE(Common, Left, Right)                     \
  FAULTLINE_DETAIL_PAIR(Common, faultline::detail::integer<Left>, Right) \
  FAULTLINE_DETAIL_PAIR(Common, Left, faultline::detail::integer<Right>) \
  FAULTLINE_DETAIL_PAIR(Common, faultline::detail::integer<Left>, faultline::detail::integer<Right>)
FAULTLINE_DETAIL_DEFINE(int, int, int)
FAULTLINE_DETAIL_DEFINE(unsigned, int, unsigned)
FAULTLINE_DETAIL_DEFINE(unsigned, unsigned, int)
FAULTLINE_DETAIL_DEFINE(unsigned, unsigned, unsigned)
#undef FAULTLINE_DETAIL_DEFINE
#undef FAULTLINE_DETAIL_PAIR

#endif
