// Compares the numeric_limits of the checked integers with those of the built-in ones.
#pragma once

#include <faultline/integers.hpp>

template <template <class> class Limits, class T, class Checked, class Qualified>
struct limits_agree_for {
  using ours = Limits<Qualified>;
  using plain = Limits<T>;
  static_assert(ours::is_specialized && ours::is_integer && ours::is_exact && ours::is_bounded);
  static_assert(ours::is_signed == plain::is_signed && ours::is_modulo == plain::is_modulo);
  static_assert(ours::digits == plain::digits && ours::digits10 == plain::digits10);
  static_assert(ours::max() == plain::max() && ours::min() == plain::min());
  static_assert(ours::lowest() == plain::lowest() && ours::epsilon() == 0);
  static_assert(sizeof(ours::max()) == sizeof(Checked));
};

template <template <class> class Limits, class T, class Checked>
struct limits_agree_with_qualifiers : limits_agree_for<Limits, T, Checked, Checked>,
                                      limits_agree_for<Limits, T, Checked, const Checked>,
                                      limits_agree_for<Limits, T, Checked, volatile Checked>,
                                      limits_agree_for<Limits, T, Checked, const volatile Checked> {
};

// Instantiate this to check.
template <template <class> class Limits>
struct limits_agree : limits_agree_with_qualifiers<Limits, int, faultline::i32>,
                      limits_agree_with_qualifiers<Limits, unsigned, faultline::u32> {};
