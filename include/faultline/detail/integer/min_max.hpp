// min and max of checked integers. They never win over a function of the user's that takes an int.
// The brackets protect their names from macros.
#pragma once

#include <faultline/detail/integer/checked_integer.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {
namespace checked_integer {

template <class Given, class T>
struct if_stands_for : stl::enable_if<stl::is_same_v<stored_t<Given>, T>> {};

// A T or a checked T. It takes a conversion to get here, which is the worst kind of match.
template <class T>
struct checked_or_plain {
  T value;

  template <class Given, class = typename if_stands_for<Given, T>::type>
  FAULTLINE_INLINE constexpr checked_or_plain(Given given) : value(given) {}
};

// For `using std::min; min(i, 3)`, where std::min deduces two types. As templates these lose a tie,
// and min<int> does not name them.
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

// These stand beside CUDA's own for int and unsigned, so whatever hides those hides these too. Like
// them they compare in the common type, and are not templates, so that they win over std::min.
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
