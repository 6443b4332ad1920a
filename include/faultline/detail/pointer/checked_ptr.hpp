// fl::ptr in a checked build: a random-access iterator that knows its buffer.
#pragma once

#include <faultline/detail/pointer/offset_at.hpp>
#include <faultline/detail/pointer/pointer_state.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// Adding const or volatile, or dropping the type: the conversions that keep the address.
template <class From, class To>
inline constexpr bool converts_in_place =
    stl::is_convertible_v<From*, To*> &&
    (stl::is_void_v<To> || stl::is_same_v<const volatile From, const volatile To>);

template <class From, class To>
struct if_converts_in_place : stl::enable_if<converts_in_place<From, To>> {};

// A raw pointer brings no names to argument-dependent lookup, so this namespace holds only the
// operators, the overloads of CUDA's reserved names, and those of hidden_overloads.hpp.
namespace checked_pointer {

template <class T>
class ptr;

// The base of every ptr.
class state_holder {
 public:
  static FAULTLINE_INLINE const pointer_state& state_in(const state_holder& p) { return p.state_; }

 protected:
  state_holder() = default;
  FAULTLINE_INLINE constexpr explicit state_holder(const pointer_state& state) : state_(state) {}

  pointer_state state_;
};

// The operand of unary *, which learns the caller's line as it is converted.
template <class T>
struct ptr_and_site {
  const pointer_state& state;
  site where;
  bool is_variable;

  FAULTLINE_INLINE ptr_and_site(const ptr<T>& p, site caller = site::here())
      : state(state_holder::state_in(p)), where(caller), is_variable(true) {}
  FAULTLINE_INLINE ptr_and_site(const ptr<T>&& p, site caller = site::here())
      : state(state_holder::state_in(p)), where(caller), is_variable(false) {}
};

// Gives ptr<T> its unary *, which can learn its line only as a non-member. A ptr<T> is also a
// ptr<const T>, and so sees both of these. The one that is not a template wins the tie.
template <class T>
struct dereferenceable {
  friend FAULTLINE_INLINE stl::add_lvalue_reference_t<T> operator*(ptr_and_site<T> p) {
    return *p.state.template element<T>(0, p.where, p.is_variable);
  }
};
template <class T>
struct dereferenceable<const T> {
  template <class = void>
  friend FAULTLINE_INLINE stl::add_lvalue_reference_t<const T> operator*(ptr_and_site<const T> p) {
    return *p.state.template element<const T>(0, p.where, p.is_variable);
  }
};

// Either side of a comparison: a checked pointer, a raw one, or null.
struct any_address {
  uint64_t value;

  FAULTLINE_INLINE any_address(const volatile void* p) : value(address_of(p)) {}
  template <class T>
  FAULTLINE_INLINE any_address(const ptr<T>& p)
      : value(address_of(state_holder::state_in(p).address)) {}

  template <class Left, class Right>
  static FAULTLINE_INLINE stl::ptrdiff_t difference(any_address a, any_address b) {
    static_assert(stl::is_same_v<const volatile Left, const volatile Right>,
                  "faultline: subtract pointers to the same type. Convert one with fl::cast.");
    return static_cast<int64_t>(a.value - b.value) / int64_t{sizeof(Left)};
  }
};

FAULTLINE_INLINE bool operator==(any_address a, any_address b) { return a.value == b.value; }
FAULTLINE_INLINE bool operator!=(any_address a, any_address b) { return a.value != b.value; }
FAULTLINE_INLINE bool operator<(any_address a, any_address b) { return a.value < b.value; }
FAULTLINE_INLINE bool operator>(any_address a, any_address b) { return a.value > b.value; }
FAULTLINE_INLINE bool operator<=(any_address a, any_address b) { return a.value <= b.value; }
FAULTLINE_INLINE bool operator>=(any_address a, any_address b) { return a.value >= b.value; }

// ptr<T> derives from ptr<const T>, so that a template which takes ptr<const T> can deduce T.
template <class T>
using base_of_ptr = stl::conditional_t<stl::is_const_v<T>, state_holder, ptr<const T>>;

template <class T>
class ptr : public base_of_ptr<T>, dereferenceable<T> {
 public:
  using element_type = T;
  using value_type = stl::remove_cv_t<T>;
  using difference_type = stl::ptrdiff_t;
  using pointer = T*;
  using reference = stl::add_lvalue_reference_t<T>;
  using iterator_category = stl::random_access_iterator_tag;

  // Uninitialised, as a raw pointer is, so that it can be __shared__. `ptr<T> p{}` is null.
  ptr() = default;
  FAULTLINE_INLINE constexpr ptr(decltype(nullptr)) : ptr(pointer_state{}) {}
  FAULTLINE_INLINE constexpr explicit ptr(const pointer_state& state) : base_of_ptr<T>(state) {}

  template <class U, class = typename if_converts_in_place<U, T>::type>
  FAULTLINE_INLINE ptr(const ptr<U>& other)
      : ptr(state_holder::state_in(other).template recast<U, T>()) {}

  // This exists only to explain itself.
  template <class U, class = typename if_converts_in_place<U, T>::type>
  FAULTLINE_INLINE ptr(U* /*raw*/) {
    static_assert(
        always_false<U>,
        "faultline: a raw pointer has no bounds. Write fl::bind(pointer, count, \"name\"), "
        "or p + i where you wrote &p[i].");
  }

  FAULTLINE_INLINE reference operator[](index_at i) const& {
    return *this->state_.template element<T>(i.value, i.where, /*is_variable=*/true);
  }
  FAULTLINE_INLINE reference operator[](index_at i) const&& {
    return *this->state_.template element<T>(i.value, i.where);
  }

  FAULTLINE_INLINE T* operator->() const {
    return this->state_.template element<T>(0, {}, /*is_variable=*/true);
  }

  FAULTLINE_INLINE explicit operator bool() const { return any_address(*this).value != 0; }

  FAULTLINE_INLINE ptr& operator+=(offset_at n) {
    this->state_.note_arithmetic(n.where);
    return advance(n.value);
  }
  FAULTLINE_INLINE ptr& operator-=(offset_at n) {
    this->state_.note_arithmetic(n.where);
    return advance(wrapping_sub(0, n.value));
  }
  FAULTLINE_INLINE ptr operator+(offset_at n) const { return ptr(*this).operator+=(n); }
  FAULTLINE_INLINE ptr operator-(offset_at n) const { return ptr(*this).operator-=(n); }

  // These note no line, so a helper that steps through its argument keeps its caller's.
  FAULTLINE_INLINE ptr& operator++() { return advance(1); }
  FAULTLINE_INLINE ptr& operator--() { return advance(-1); }
  FAULTLINE_INLINE ptr operator++(int) { return ptr(advance(1)).advance(-1); }
  FAULTLINE_INLINE ptr operator--(int) { return ptr(advance(-1)).advance(1); }

  template <class U>
  FAULTLINE_INLINE difference_type operator-(const ptr<U>& other) const {
    return any_address::difference<T, U>(*this, other);
  }
  template <class U>
  FAULTLINE_INLINE difference_type operator-(U* other) const {
    return any_address::difference<T, U>(*this, other);
  }

 private:
  FAULTLINE_INLINE ptr& advance(int64_t count) {
    static_assert(!stl::is_void_v<T>,
                  "faultline: a void pointer has no element size. Use fl::cast<char> first.");
    this->state_.template advance<T>(count);
    return *this;
  }
};

template <class T>
FAULTLINE_INLINE ptr<T> operator+(offset_at n, const ptr<T>& p) {
  return p.operator+(n);
}

template <class U, class T>
FAULTLINE_INLINE stl::ptrdiff_t operator-(U* raw, const ptr<T>& p) {
  return any_address::difference<U, T>(raw, p);
}

}  // namespace checked_pointer

FAULTLINE_INLINE const pointer_state& state_of(const checked_pointer::state_holder& p) {
  return checked_pointer::state_holder::state_in(p);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
