// Views, which check each dimension and so see an overrun into the next row.
//
//   fl::tensor<const float, 3> x(data, {B, T, C}, "x");
//   float value = x(b, t, c);
//
// `data` is a raw pointer or an fl::ptr. From an fl::ptr the view checks that it fits, and takes
// the pointer's name if given none. Null data makes an absent view, legal until it is accessed.
#pragma once

#include <faultline/detail/window.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

template <class T, int Rank, class... Options>
class tensor;

template <class T, int Rank, class... Options>
class strided;

template <class T, class... Options>
using span = tensor<T, 1, Options...>;

}  // namespace FAULTLINE_MODE

namespace detail {

template <class From, class To>
struct if_adds_qualifiers : stl::enable_if<stl::is_convertible_v<From (*)[1], To (*)[1]>> {};

template <class T, class U, class Decays>
struct if_decays : stl::enable_if<Decays::value && stl::is_convertible_v<T*, U*>> {};

inline namespace FAULTLINE_MODE {

// What fl::tensor and fl::strided have in common, which is all but their constructors.
template <class T, class Layout, class... Options>
class view_base {
 protected:
  using region_type = region<T, Layout, Options...>;

 public:
  using element_type = T;
  using value_type = stl::remove_cv_t<T>;

  view_base() = default;
  FAULTLINE_INLINE explicit view_base(const region_type& r) : region_(r) {}

  static FAULTLINE_INLINE constexpr int rank() { return Layout::rank; }

  template <class... I>
  FAULTLINE_INLINE T& operator()(index_at first, I... rest) const {
    return window_of(*this).element(first, rest...);
  }

  // An element if the rank is 1, and otherwise the view of one rank less at that index.
  FAULTLINE_INLINE decltype(auto) operator[](index_at i) const {
    return window_of(*this).subscript(i);
  }

  FAULTLINE_INLINE int64_t extent(index_at dim) const {
    return region_.layout.extents.at[region_.dimension(dim)];
  }
  FAULTLINE_INLINE int64_t size(index_at dim) const { return extent(dim); }

  // In elements.
  FAULTLINE_INLINE int64_t stride(index_at dim) const {
    return region_.layout.stride(region_.dimension(dim));
  }

  FAULTLINE_INLINE int64_t size() const {
    int64_t product = 1;
    for (const int64_t extent : region_.layout.extents.at) product = wrapping_mul(product, extent);
    return product;
  }

  // Points to element [0, ..., 0], and is bounded by the lowest and highest elements of the view.
  FAULTLINE_INLINE ptr<T> data() const { return region_.pointer(); }

  // Indices [first, first + count) of one dimension, renumbered from 0.
  FAULTLINE_INLINE strided<T, Layout::rank, Options...> subview(index_at dim, any_integer first,
                                                                any_integer count) const {
    const int chosen = region_.dimension(dim);
    auto part = any_strides<Layout::rank>::like(region_.layout);
    for (int d = 0; d < rank(); ++d)
      part.extents.at[d] = d == chosen ? count.value : part.extents.at[d];
    T* const corner = region_.claim(chosen, first.value, count.value, dim.where);
    return strided<T, Layout::rank, Options...>(
        region<T, decltype(part), Options...>{region_, corner, part});
  }

  friend FAULTLINE_INLINE window<region_type, 0> window_of(const view_base& v) {
    return {v.region_, {}};
  }

 protected:
  // The same elements under this view's options, which may ask more than the other's did.
  template <class U, class OtherLayout, class... Others>
  static FAULTLINE_INLINE region_type convert(const region<U, OtherLayout, Others...>& other,
                                              const Layout& layout, const site& where) {
    constexpr bool packs = OtherLayout::strided && !Layout::strided;
    constexpr bool narrows = has_option<offset32, Options...> && !has_option<offset32, Others...>;
    if constexpr (packs || narrows || has_option<overlapping, Others...>) {
      admit(other.data, other.present, other.layout.dynamic(), region_type::own_terms(packs), {},
            other.who(), {}, where);
    }
    return {other, other.data, layout};
  }

  region_type region_;
};

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// A row-major view.
template <class T, int Rank, class... Options>
class tensor : public detail::view_base<T, detail::row_major<Rank>, Options...> {
  using base = detail::view_base<T, detail::row_major<Rank>, Options...>;
  using region_type = detail::region<T, detail::row_major<Rank>, Options...>;

 public:
  // Uninitialised, as a pointer is. `tensor<T, Rank> x{}` is absent and empty.
  tensor() = default;
  FAULTLINE_INLINE explicit tensor(const region_type& r) : base(r) {}

  FAULTLINE_INLINE tensor(detail::source<T> data, detail::integer_list<Rank> extents,
                          detail::name_text name = {}, detail::site where = detail::site::here())
      : base(region_type::bind(data, {extents.values}, name, where)) {}

  // From a cuda::std::span or a std::span.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <template <class, detail::size_t> class Span, class U, detail::size_t Extent>
  FAULTLINE_INLINE tensor(const Span<U, Extent>& other, detail::name_text name = {},
                          detail::site where = detail::site::here())
      : tensor(other.data(), other.size(), name, where) {}

  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE tensor(const tensor<U, Rank, Others...>& other,
                          detail::site where = detail::site::here())
      : base(base::convert(window_of(other).whole, window_of(other).whole.layout, where)) {}

  // The strides must be row-major.
  template <class U, class... Others>
  FAULTLINE_INLINE explicit tensor(const strided<U, Rank, Others...>& other,
                                   detail::site where = detail::site::here())
      : base(base::convert(window_of(other).whole, {window_of(other).whole.layout.extents},
                           where)) {}

  // Elements [first, first + count) of a span.
  FAULTLINE_INLINE tensor subspan(detail::index_at first, detail::any_integer count) const {
    static_assert(Rank == 1, "faultline: subspan is for spans. Use subview(dim, first, count).");
    T* const corner = this->region_.claim(0, first.value, count.value, first.where);
    return tensor(region_type{this->region_, corner, detail::row_major<1>{{{count.value}}}});
  }
};

// A view with any strides, in elements. They may be zero or negative; `data` points to element
// [0, ..., 0].
template <class T, int Rank, class... Options>
class strided : public detail::view_base<T, detail::any_strides<Rank>, Options...> {
  using layout = detail::any_strides<Rank>;
  using base = detail::view_base<T, layout, Options...>;
  using region_type = detail::region<T, layout, Options...>;

 public:
  strided() = default;
  FAULTLINE_INLINE explicit strided(const region_type& r) : base(r) {}

  FAULTLINE_INLINE strided(detail::source<T> data, detail::integer_list<Rank> extents,
                           detail::integer_list<Rank> strides, detail::name_text name = {},
                           detail::site where = detail::site::here())
      : base(region_type::bind(data, {extents.values, strides.values}, name, where)) {}

  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE strided(const strided<U, Rank, Others...>& other,
                           detail::site where = detail::site::here())
      : base(base::convert(window_of(other).whole, window_of(other).whole.layout, where)) {}

  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE strided(const tensor<U, Rank, Others...>& other,
                           detail::site where = detail::site::here())
      : base(base::convert(window_of(other).whole, layout::like(window_of(other).whole.layout),
                           where)) {}

  // This exists only to explain itself.
  template <class U, class... Others>
  FAULTLINE_INLINE operator tensor<U, Rank, Others...>() const {
    static_assert(detail::never<U>,
                  "faultline: an fl::strided is not an fl::tensor, which is contiguous. Take an "
                  "fl::strided here, or convert it explicitly: fl::tensor<T, Rank>(view).");
    return {};
  }
};

}  // namespace FAULTLINE_MODE

namespace detail {
inline namespace FAULTLINE_MODE {

template <class T, int Rank, bool Strided, class... Options>
using view_type =
    stl::conditional_t<Strided, strided<T, Rank, Options...>, tensor<T, Rank, Options...>>;

// x[b]: a view in its own right, which also remembers b and the shape that it came from.
template <class T, class Layout, class... Options, int Fixed>
class row<region<T, Layout, Options...>, Fixed>
    : public view_type<T, Layout::rank - Fixed, Layout::strided, Options...> {
  static constexpr int remaining = Layout::rank - Fixed;
  using decays = stl::bool_constant<remaining == 1 && !Layout::strided>;
  using window_type = window<region<T, Layout, Options...>, Fixed>;

 public:
  FAULTLINE_INLINE explicit row(const window_type& w)
      : view_type<T, remaining, Layout::strided, Options...>(inner_region(w)), window_(w) {}

  template <class... I>
  FAULTLINE_INLINE T& operator()(index_at first, I... rest) const {
    [[maybe_unused]] T& checked = window_.element(first, rest...);
    // The whole view makes the check, and the row's own corner spares each access the full offset.
    if constexpr (stl::is_empty_v<Layout>) {
      return checked;
    } else {
      return *this->region_.unchecked(indices<remaining>(first.value, rest...));
    }
  }

  FAULTLINE_INLINE decltype(auto) operator[](index_at i) const {
    if constexpr (remaining == 1) {
      return (*this)(i);
    } else {
      return window_.subscript(i);
    }
  }

  // A last, contiguous row decays to a pointer, as that of a C array does.
  template <class I>
  FAULTLINE_INLINE ptr<T> operator+(I n) const {
    static_assert(decays::value,
                  "faultline: only a contiguous row of rank 1 is a pointer. Use data().");
    return this->data() + n;
  }
  template <class U, class = typename if_decays<T, U, decays>::type>
  FAULTLINE_INLINE operator ptr<U>() const {
    return this->data();
  }

  friend FAULTLINE_INLINE window_type window_of(const row& r) { return r.window_; }

 private:
  static FAULTLINE_INLINE auto inner_region(const window_type& w) {
    const auto layout = w.whole.layout.dynamic().template inner<remaining>();
    return region<T, stl::remove_const_t<decltype(layout)>, Options...>{
        w.whole, w.whole.unchecked(w.leading), layout};
  }

  window_type window_;
};

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// fl::cast for a row that decays to a pointer.
template <class U, class Region, int Fixed>
FAULTLINE_INLINE auto cast(const detail::row<Region, Fixed>& row) {
  return faultline::cast<U>(row + 0);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
