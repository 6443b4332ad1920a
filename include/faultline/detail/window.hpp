// One face for everything that can be indexed, so that fl::load and its like are written once.
// `window_of(x)` gives it for a view, a row of one, an array or a pointer.
#pragma once

#include <faultline/detail/region.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class Region, int Fixed>
class row;

// A region with its first `Fixed` indices given. Checks and reports are the whole region's, so
// x[b][t] and x(b, t) give the same record.
template <class Region, int Fixed>
struct window {
  using element_type = typename Region::element_type;
  static constexpr int rank = Region::rank - Fixed;

  Region whole;
  typename Region::index_type leading;  // Zero after the fixed ones.

  static FAULTLINE_INLINE typename Region::index_type complete(typename Region::index_type full,
                                                               const coordinates<rank>& rest) {
    each_dim<rank>([&](int d) { full.at[Fixed + d] = rest.at[d]; });
    return full;
  }

  template <class V = element_type>
  FAULTLINE_INLINE element_type* access(const coordinates<rank>& index, access_kind kind,
                                        const site& where) const {
    return whole.template access<V>(complete(leading, index), kind, where);
  }

  template <class... I>
  FAULTLINE_INLINE element_type& element(const index_at& first, const I&... rest) const {
    return *access(indices<rank>(first.value, rest...), access_through<element_type>, first.where);
  }

  // An element, or a row where more dimensions remain.
  FAULTLINE_INLINE decltype(auto) subscript(const index_at& i) const {
    if constexpr (rank == 1) {
      return element(i);
    } else {
      window<Region, Fixed + 1> inner{whole, leading};
      inner.leading.at[Fixed] = i.value;
      whole.template check_row<Fixed + 1>(inner.leading, i.where);
      return row<Region, Fixed + 1>(inner);
    }
  }

  template <size_t Alignment>
  FAULTLINE_INLINE element_type* tile(bool condition, const coordinates<rank>& corner,
                                      const coordinates<rank>& counts, const site& where) const {
    typename Region::index_type ones{};
    each_dim<Fixed>([&](int d) { ones.at[d] = 1; });
    const auto first = complete(leading, corner);
    if (condition) whole.template check_tile<Alignment>(first, complete(ones, counts), where);
    return whole.unchecked(first);
  }

  template <class... Number>
  [[noreturn]] FAULTLINE_INLINE void reject(const coordinates<rank>& index, const site& where,
                                            Number... numbers) const {
    raise_value(where, whole.culprit(), bytes_at(whole.data), whole.layout.dynamic(),
                complete(leading, index), numbers...);
  }
};

template <class T>
struct pointer_window {
  using element_type = T;
  static constexpr int rank = 1;

  ptr<T> p;

  template <class V = T>
  FAULTLINE_INLINE T* access(const coordinates<1>& index, [[maybe_unused]] access_kind kind,
                             [[maybe_unused]] const site& where) const {
#if FAULTLINE_ANY_CHECK
    if constexpr (sizeof(V) == sizeof(T) && alignof(V) <= alignof(T)) {
      cursor_of(p).template element<T>(index.at[0], kind, where);
    } else {
      cursor_of(p).template check_range<T, alignof(V)>(index.at[0], size_of<V> / size_of<T>, kind,
                                                       where);
    }
#endif
    return faultline::unchecked(p + index.at[0]);
  }

#if FAULTLINE_ANY_CHECK
  template <class... Number>
  [[noreturn]] FAULTLINE_INLINE void reject(const coordinates<1>& index, const site& where,
                                            Number... numbers) const {
    const cursor& c = cursor_of(p);
    raise_value(where, retyped<T>(c.from), c.begin, row_major<1>{{{c.extent<T>()}}},
                {{wrapping_add(c.position, index.at[0])}}, numbers...);
  }
#endif
};

template <class T>
FAULTLINE_INLINE pointer_window<T> window_of(ptr<T> p) {
  return {p};
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
