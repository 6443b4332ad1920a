// Checks on values, which put the value and its index in the record.
//
//   const float p = fl::expect_range(probability, 0, 1, b, c, y, x);
//   FAULTLINE_ASSERT(page < pages, "the page is not in the cache", page, pages);
//
// `x` is a view, an array or a pointer. A fault on the host throws fl::error.
#pragma once

#include <faultline/detail/value/assertion.hpp>
#include <faultline/detail/view/flat_index.hpp>
#include <faultline/wide.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// Returns x(first, rest...), and faults unless it is in [low, high]. NaN is in no range.
template <class Indexable, class Low, class High, class... Index>
FAULTLINE_INLINE auto expect_range(Indexable&& x, [[maybe_unused]] Low low,
                                   [[maybe_unused]] High high, detail::index_with_site first,
                                   Index... rest) {
  const auto element = faultline::load(x, first, rest...);
  if constexpr (detail::check_values) {
    using detail::indexer_of;
    auto value = detail::as_builtin(element);
    const auto from = detail::rounded_like<decltype(value)>(low);
    const auto to = detail::rounded_like<decltype(value)>(high);
    if (!(detail::at_most(from, value) && detail::at_most(value, to))) {
      indexer_of(x).template report_bad_value<detail::check_type::value_range>(
          {{first.value, detail::widen(rest)...}}, first.where, value, from, to);
    }
  }
  return element;
}

// Returns x(first, rest...), and faults if it is NaN or infinite.
template <class Indexable, class... Index>
FAULTLINE_INLINE auto expect_finite(Indexable&& x, detail::index_with_site first, Index... rest) {
  const auto element = faultline::load(x, first, rest...);
  if constexpr (detail::check_values) {
    using detail::indexer_of;
    const auto value = detail::as_builtin(element);
    if (!detail::is_finite(value)) {
      indexer_of(x).template report_bad_value<detail::check_type::value_finite>(
          {{first.value, detail::widen(rest)...}}, first.where, value);
    }
  }
  return element;
}

// Returns `value`, and faults unless it is in [low, high]. This form is for a value that you have
// already loaded from p[i], such as one lane of a vector. The report converts i to coordinates in
// the row-major shape `extents`, which starts at p.
//
//   fl::expect_range(p4.y, 0, 1, p, 4 * v + 1, {B, C, H, W});
template <class Value, class Low, class High, class T, detail::size_t Rank>
FAULTLINE_INLINE Value expect_range(Value value, [[maybe_unused]] Low low,
                                    [[maybe_unused]] High high, [[maybe_unused]] ptr<T> p,
                                    [[maybe_unused]] detail::index_with_site i,
                                    [[maybe_unused]] const detail::any_integer (&extents)[Rank]) {
#if FAULTLINE_CHECK_VALUES
  auto number = detail::as_builtin(value);
  const auto from = detail::rounded_like<decltype(number)>(low);
  const auto to = detail::rounded_like<decltype(number)>(high);
  if (!(detail::at_most(from, number) && detail::at_most(number, to))) {
    detail::fail_flat_value<detail::check_type::value_range>(i.where, p, i.value, extents, number,
                                                             from, to);
  }
#endif
  return value;
}

// Returns `value`, which you have already loaded from p[i], and faults if it is NaN or infinite.
// The report converts i to coordinates in the row-major shape `extents`, which starts at p.
template <class Value, class T, detail::size_t Rank>
FAULTLINE_INLINE Value expect_finite(Value value, [[maybe_unused]] ptr<T> p,
                                     [[maybe_unused]] detail::index_with_site i,
                                     [[maybe_unused]] const detail::any_integer (&extents)[Rank]) {
#if FAULTLINE_CHECK_VALUES
  const auto number = detail::as_builtin(value);
  if (!detail::is_finite(number)) {
    detail::fail_flat_value<detail::check_type::value_finite>(i.where, p, i.value, extents, number);
  }
#endif
  return value;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#define FAULTLINE_DETAIL_FIRST(first, ...) first
#define FAULTLINE_DETAIL_REST(first, ...) __VA_ARGS__

// FAULTLINE_ASSERT(condition, "message", values...) faults unless the condition holds. The message
// is an optional literal. The values are up to 8 numbers, which are evaluated only if it fails.
// With the value checks off, nothing is evaluated.
#define FAULTLINE_ASSERT(...)                                                         \
  static_cast<void>(                                                                  \
      !::faultline::detail::check_values ||                                           \
      static_cast<bool>(FAULTLINE_DETAIL_FIRST(__VA_ARGS__, 0)) ||                    \
      (::faultline::detail::assertion_failed(                                         \
           ::faultline::detail::site::here(), #__VA_ARGS__,                           \
           FAULTLINE_DETAIL_REST(__VA_ARGS__, ::faultline::detail::end_of_values{})), \
       false))

#include <faultline/detail/runtime/unless_separate.hpp>
