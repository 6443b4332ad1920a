// fl::ptr in a checked build: a random-access iterator that knows its buffer.
#pragma once

#include <faultline/detail/cursor.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {
template <class T>
class ptr;
}  // namespace FAULTLINE_MODE

namespace detail {
inline namespace FAULTLINE_MODE {

class pointer_base {
 protected:
  pointer_base() = default;
  FAULTLINE_INLINE constexpr explicit pointer_base(const cursor& state) : cursor_(state) {}

  cursor cursor_;

  friend FAULTLINE_INLINE const cursor& cursor_of(const pointer_base& p) { return p.cursor_; }
};

template <class T>
struct pointer_at {
  const cursor& state;
  site where;

  FAULTLINE_INLINE pointer_at(const ptr<T>& p, site caller = site::here())
      : state(cursor_of(p)), where(caller) {}
};

// A unary operator learns its line only as a non-member. A ptr<T> is a ptr<const T> too and sees
// both of these; the one that is not a template wins the tie.
template <class T>
struct dereferenceable {
  friend FAULTLINE_INLINE stl::add_lvalue_reference_t<T> operator*(pointer_at<T> p) {
    return *p.state.template element<T>(0, access_kind::unknown, p.where);
  }
};
template <class T>
struct dereferenceable<const T> {
  template <class = void>
  friend FAULTLINE_INLINE stl::add_lvalue_reference_t<const T> operator*(pointer_at<const T> p) {
    return *p.state.template element<const T>(0, access_kind::read, p.where);
  }
};

// Either side of a comparison: a checked pointer, a raw one, or null.
struct any_address {
  uint64_t value;

  FAULTLINE_INLINE any_address(const volatile void* p) : value(address_of(p)) {}
  template <class T>
  FAULTLINE_INLINE any_address(const ptr<T>& p) : value(address_of(cursor_of(p).at)) {}
};

FAULTLINE_INLINE bool operator==(any_address a, any_address b) { return a.value == b.value; }
FAULTLINE_INLINE bool operator!=(any_address a, any_address b) { return a.value != b.value; }
FAULTLINE_INLINE bool operator<(any_address a, any_address b) { return a.value < b.value; }
FAULTLINE_INLINE bool operator>(any_address a, any_address b) { return a.value > b.value; }
FAULTLINE_INLINE bool operator<=(any_address a, any_address b) { return a.value <= b.value; }
FAULTLINE_INLINE bool operator>=(any_address a, any_address b) { return a.value >= b.value; }

template <class A, class B>
FAULTLINE_INLINE stl::ptrdiff_t distance(any_address a, any_address b) {
  static_assert(stl::is_same_v<const volatile A, const volatile B>,
                "faultline: subtract pointers to the same type. Convert one with fl::cast.");
  return static_cast<int64_t>(a.value - b.value) / int64_t{sizeof(A)};
}

template <class T>
using parent_of = stl::conditional_t<stl::is_const_v<T>, pointer_base, ptr<const T>>;

// Adding const or volatile, or dropping the type: the conversions that keep the address.
template <class From, class To>
inline constexpr bool converts =
    stl::is_convertible_v<From*, To*> &&
    (stl::is_void_v<To> || stl::is_same_v<const volatile From, const volatile To>);

template <class From, class To>
struct if_converts : stl::enable_if<converts<From, To>> {};

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// It derives from ptr<const T>, so that a template which takes ptr<const T> can deduce T.
template <class T>
class ptr : public detail::parent_of<T>, detail::dereferenceable<T> {
 public:
  using element_type = T;
  using value_type = detail::stl::remove_cv_t<T>;
  using difference_type = detail::stl::ptrdiff_t;
  using pointer = T*;
  using reference = detail::stl::add_lvalue_reference_t<T>;
  using iterator_category = detail::stl::random_access_iterator_tag;

  // Uninitialised, as a raw pointer is, so that it can be __shared__. `ptr<T> p{}` is null.
  ptr() = default;
  FAULTLINE_INLINE constexpr ptr(decltype(nullptr)) : ptr(detail::cursor{}) {}
  FAULTLINE_INLINE constexpr explicit ptr(const detail::cursor& state)
      : detail::parent_of<T>(state) {}

  template <class U, class = typename detail::if_converts<U, T>::type>
  FAULTLINE_INLINE ptr(const ptr<U>& other) : ptr(cursor_of(other).template recast<U, T>()) {}

  template <class U, class = typename detail::if_converts<U, T>::type>
  FAULTLINE_INLINE ptr(U* /*raw*/) {
    static_assert(
        detail::never<U>,
        "faultline: a raw pointer has no bounds. Write fl::bind(pointer, count, \"name\"), "
        "or p + i where you wrote &p[i].");
  }

  FAULTLINE_INLINE reference operator[](detail::index_at i) const {
    return *this->cursor_.template element<T>(i.value, detail::access_through<T>, i.where);
  }

  FAULTLINE_INLINE T* operator->() const {
    return this->cursor_.template element<T>(0, detail::access_through<T>, {});
  }

  FAULTLINE_INLINE explicit operator bool() const { return *this != nullptr; }

  FAULTLINE_INLINE ptr& operator+=(detail::any_integer n) {
    static_assert(!detail::stl::is_void_v<T>,
                  "faultline: a void pointer has no element size. Use fl::cast<char> first.");
    this->cursor_.template advance<T>(n.value);
    return *this;
  }
  FAULTLINE_INLINE ptr& operator-=(detail::any_integer n) {
    return *this += detail::wrapping_sub(0, n.value);
  }
  FAULTLINE_INLINE ptr& operator++() { return *this += 1; }
  FAULTLINE_INLINE ptr& operator--() { return *this -= 1; }
  FAULTLINE_INLINE ptr operator++(int) { return ++*this - 1; }
  FAULTLINE_INLINE ptr operator--(int) { return --*this + 1; }
  FAULTLINE_INLINE ptr operator+(detail::any_integer n) const { return ptr(*this) += n; }
  FAULTLINE_INLINE ptr operator-(detail::any_integer n) const { return ptr(*this) -= n; }

  template <class U>
  FAULTLINE_INLINE difference_type operator-(const ptr<U>& other) const {
    return detail::distance<T, U>(*this, other);
  }
  template <class U>
  FAULTLINE_INLINE difference_type operator-(U* other) const {
    return detail::distance<T, U>(*this, other);
  }
};

template <class I, class T>
FAULTLINE_INLINE ptr<T> operator+(I n, const ptr<T>& p) {
  return p + n;
}

template <class U, class T>
FAULTLINE_INLINE detail::stl::ptrdiff_t operator-(U* raw, const ptr<T>& p) {
  return detail::distance<U, T>(raw, p);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
