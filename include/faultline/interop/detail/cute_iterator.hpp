// The iterator under a CuTe tensor of a checked pointer.
//
// CuTe makes the accesses itself, so the line that a subscript captures would be one of CuTe's.
// This iterator carries the user's last line along instead. An overload of local_tile or copy could
// not capture one, because CuTe's own use enable_if: see core/site.hpp.
#pragma once

#include <cute/tensor.hpp>

#include <faultline/pointer.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// CuTe finds the functions of this namespace by argument-dependent lookup.
namespace for_cute {

template <class T>
struct line_iterator {
  using element_type = T;
  using value_type = stl::remove_cv_t<T>;
  using reference = T&;

  ptr<T> p{};
  site where{};

  FAULTLINE_INLINE T& operator*() const { return (*this)[0]; }

  template <class Index>
  FAULTLINE_INLINE T& operator[](const Index& i) const {
    return *detail::state_of(p).template element<T>(detail::widen(i), where);
  }

  template <class Index>
  FAULTLINE_INLINE line_iterator operator+(const Index& i) const {
    return {p + offset_with_site(i, {}), where};
  }

  friend FAULTLINE_INLINE bool operator==(const line_iterator& a, const line_iterator& b) {
    return a.p == b.p;
  }
  friend FAULTLINE_INLINE bool operator!=(const line_iterator& a, const line_iterator& b) {
    return a.p != b.p;
  }
  friend FAULTLINE_INLINE bool operator<(const line_iterator& a, const line_iterator& b) {
    return a.p < b.p;
  }
};

// A vector copy recasts its tensors, so each access then checks a whole vector and its alignment.
template <class U, class T>
FAULTLINE_INLINE auto recast_ptr(const line_iterator<T>& i) {
  static_assert(!cute::is_subbyte_v<U> && !cute::is_sparse<U>::value,
                "faultline: CuTe needs a raw pointer for elements of less than a byte. Make this "
                "tensor from fl::checked_raw(p, count).");
  return line_iterator<qualified_like<U, T>>{faultline::cast<U>(i.p), i.where};
}

// CuTe asks for this to make a descriptor, through which the hardware makes the accesses.
template <class T>
FAULTLINE_INLINE T* raw_pointer_cast(const line_iterator<T>& i) {
  return faultline::unchecked(i.p);
}

template <class T>
FAULTLINE_INLINE auto max_alignment(const line_iterator<T>& i) {
  return cute::max_alignment(faultline::unchecked(i.p));
}

template <class T>
FAULTLINE_INLINE void print(const line_iterator<T>& i) {
  cute::print(faultline::unchecked(i.p));
}

template <class T>
struct if_void : stl::enable_if<stl::is_void_v<T>> {};

template <class T, class Layout>
using global_tensor = cute::Tensor<cute::ViewEngine<cute::gmem_ptr<line_iterator<T>>>, Layout>;

// The iterator inside any of CuTe's tags for a memory space.
template <class T>
FAULTLINE_INLINE line_iterator<T>& innermost(line_iterator<T>& i) {
  return i;
}
template <class T, class Tag>
FAULTLINE_INLINE line_iterator<T>& innermost(cute::iter_adaptor<line_iterator<T>, Tag>& tagged) {
  return tagged.ptr_;
}

// An engine that is CuTe's ViewEngine in all but its name, so that a Tensor of it is CuTe's own.
template <class Iterator>
struct engine : cute::ViewEngine<Iterator> {};

// CuTe's tensor, with subscripts that first note their caller's line.
template <class Iterator, class Layout>
struct tensor_with_lines : cute::Tensor<engine<Iterator>, Layout> {
  using plain = cute::Tensor<engine<Iterator>, Layout>;

  tensor_with_lines() = default;
  FAULTLINE_INLINE tensor_with_lines(const cute::ViewEngine<Iterator>& view, const Layout& layout)
      : plain(engine<Iterator>{view}, layout) {}

  // A function with a pack of coordinates could have no default argument to capture the line.
  template <class First>
  FAULTLINE_INLINE decltype(auto) operator()(const First& a, site where = site_of_user()) const {
    return at(where)(a);
  }
  template <class First, class Second>
  FAULTLINE_INLINE decltype(auto) operator()(const First& a, const Second& b,
                                             site where = site_of_user()) const {
    return at(where)(a, b);
  }
  template <class First, class Second, class Third>
  FAULTLINE_INLINE decltype(auto) operator()(const First& a, const Second& b, const Third& c,
                                             site where = site_of_user()) const {
    return at(where)(a, b, c);
  }
  template <class First, class Second, class Third, class Fourth>
  FAULTLINE_INLINE decltype(auto) operator()(const First& a, const Second& b, const Third& c,
                                             const Fourth& d, site where = site_of_user()) const {
    return at(where)(a, b, c, d);
  }
  template <class First, class Second, class Third, class Fourth, class Fifth, class... Rest>
  FAULTLINE_INLINE decltype(auto) operator()(const First& a, const Second& b, const Third& c,
                                             const Fourth& d, const Fifth& e,
                                             const Rest&... rest) const {
    return at({})(a, b, c, d, e, rest...);
  }

 private:
  // A copy that reports `where`, unless that is empty, as it is inside CuTe.
  FAULTLINE_INLINE plain at(const site& where) const {
    plain copy = *this;
    if (where.line != 0) for_cute::innermost(copy.engine().begin()).where = where;
    return copy;
  }
};

// Makes a copy that reads nothing if its predicate is false, and then checks no source. CuTe's own
// would first form a reference to the source, which is an access.
template <class Traits, class Source, class Destination>
FAULTLINE_INLINE void copy_or_fill_with_zeros(const Traits& traits, const Source& from,
                                              Destination& to) {
  using T = typename Source::element_type;
  auto first = from.data();
  const line_iterator<T>& i = for_cute::innermost(first);
  if (traits.pred) {
    constexpr size_t bytes = decltype(cute::size(from))::value * sizeof(T);
    detail::state_of(i.p).template check_range<T, bytes, access_kind::read>(0, bytes / sizeof(T),
                                                                            i.where);
  }
  copy_unpack(traits, cute::make_tensor(cute::make_gmem_ptr(raw_pointer_cast(i)), from.layout()),
              to);
}

}  // namespace for_cute
}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
