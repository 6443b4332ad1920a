// fl::ptr in a checked build: a random-access iterator that knows its buffer.
#pragma once

#include <faultline/detail/pointer/mode_dependent.hpp>
#include <faultline/detail/pointer/offset_with_site.hpp>
#include <faultline/detail/pointer/pointer_state.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// Whether From* converts to To* without changing the address: by adding const or volatile, or by
// converting to void.
template <class From, class To>
inline constexpr bool converts_in_place =
    stl::is_convertible_v<From*, To*> &&
    (stl::is_void_v<To> || stl::is_same_v<const volatile From, const volatile To>);

template <class From, class To>
struct if_converts_in_place : stl::enable_if<converts_in_place<From, To>> {};

// Argument-dependent lookup searches this namespace for a checked fl::ptr, but searches nothing for
// the raw pointer of a release build. So that both builds call the same functions, it holds only
// operators, overloads of CUDA's reserved names, and the errors of hidden_overloads.hpp.
namespace checked_pointer {

template <class T>
class ptr;

// The base class of every ptr, which gives the library access to the state without a public member.
class state_holder {
 public:
  static FAULTLINE_INLINE const pointer_state& state_in(const state_holder& p) { return p.state_; }

 protected:
  state_holder() = default;
  FAULTLINE_INLINE constexpr explicit state_holder(const pointer_state& state) : state_(state) {}

  pointer_state state_;
};

// The operand of unary *. Converting a ptr to it captures the caller's line.
template <class T>
struct ptr_with_site {
  const pointer_state& state;
  site where;
  bool is_variable;

  FAULTLINE_INLINE ptr_with_site(const ptr<T>& p, site caller = site::here())
      : state(state_holder::state_in(p)), where(caller), is_variable(true) {}
  FAULTLINE_INLINE ptr_with_site(const ptr<T>&& p, site caller = site::here())
      : state(state_holder::state_in(p)), where(caller), is_variable(false) {}
};

// Gives ptr<T> its unary *, as a friend: a member would have no parameter to capture the line. A
// ptr<T> derives from ptr<const T>, so both operators below are candidates for it. The one for
// const is a template so that it loses that tie.
template <class T>
struct dereferenceable {
  friend FAULTLINE_INLINE stl::add_lvalue_reference_t<T> operator*(ptr_with_site<T> p) {
    return *p.state.template element<T>(0, p.where, p.is_variable);
  }
};
template <class T>
struct dereferenceable<const T> {
  template <class = void>
  friend FAULTLINE_INLINE stl::add_lvalue_reference_t<const T> operator*(ptr_with_site<const T> p) {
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

  template <class T>
  static FAULTLINE_INLINE T* raw(const ptr<T>& p) {
    return state_holder::state_in(p).template unchecked<T>();
  }

  template <class Left, class Right>
  static FAULTLINE_INLINE stl::ptrdiff_t difference(any_address a, any_address b) {
    static_assert(stl::is_same_v<const volatile Left, const volatile Right>,
                  "faultline: subtract pointers to the same type. Convert one with fl::cast.");
    return static_cast<int64_t>(a.value - b.value) / int64_t{sizeof(Left)};
  }
};

// A comparison of pointers to a class and to one of its bases first converts to the base, which may
// lie at another address.
template <class Left, class Right,
          bool AreOtherClasses = stl::is_class_v<Left> && stl::is_class_v<Right> &&
                                 !stl::is_same_v<const volatile Left, const volatile Right>>
struct if_other_classes : stl::enable_if<AreOtherClasses, bool> {};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define FAULTLINE_DETAIL_DEFINE(op)                                                                \
  FAULTLINE_INLINE bool operator op(any_address a, any_address b) { return a.value op b.value; }   \
  template <class Left, class Right>                                                               \
  FAULTLINE_INLINE typename if_other_classes<Left, Right>::type operator op(const ptr<Left>& a,    \
                                                                            const ptr<Right>& b) { \
    return any_address::raw(a) op any_address::raw(b);                                             \
  }                                                                                                \
  template <class Left, class Right>                                                               \
  FAULTLINE_INLINE typename if_other_classes<Left, Right>::type operator op(const ptr<Left>& a,    \
                                                                            Right* b) {            \
    return any_address::raw(a) op b;                                                               \
  }                                                                                                \
  template <class Left, class Right>                                                               \
  FAULTLINE_INLINE typename if_other_classes<Left, Right>::type operator op(Left* a,               \
                                                                            const ptr<Right>& b) { \
    return a op any_address::raw(b);                                                               \
  }
FAULTLINE_DETAIL_DEFINE(==)
FAULTLINE_DETAIL_DEFINE(!=)
FAULTLINE_DETAIL_DEFINE(<)
FAULTLINE_DETAIL_DEFINE(>)
FAULTLINE_DETAIL_DEFINE(<=)
FAULTLINE_DETAIL_DEFINE(>=)
#undef FAULTLINE_DETAIL_DEFINE
// NOLINTEND(bugprone-macro-parentheses)

// ptr<T> derives from ptr<const T>, so that a template which takes ptr<const T> can deduce T.
template <class T>
using base_of_ptr = stl::conditional_t<stl::is_const_v<T>, state_holder, ptr<const T>>;

// fl::ptr in a checked build: a random-access iterator that holds its buffer's bounds and name.
// Each access faults if it is out of bounds, misaligned or null. Arithmetic and comparisons are
// those of a raw pointer, and are never checked.
template <class T>
class ptr : public base_of_ptr<T>, dereferenceable<T> {
 public:
  using element_type = T;                  // T, with its const and volatile.
  using value_type = stl::remove_cv_t<T>;  // T, without them.
  using difference_type = stl::ptrdiff_t;  // The distance between two pointers, in elements.
  using pointer = T*;                      // What operator-> returns.
  using reference = stl::add_lvalue_reference_t<T>;           // T&, or void for a pointer to void.
  using iterator_category = stl::random_access_iterator_tag;  // For std::iterator_traits.

  // Uninitialised, as a raw pointer is, so that it can be __shared__. `ptr<T> p{}` is null.
  ptr() = default;

  // A null pointer, which faults if it is accessed.
  FAULTLINE_INLINE constexpr ptr(decltype(nullptr)) : ptr(pointer_state{}) {}

  // For Faultline's own use: wraps a state that has already been validated.
  FAULTLINE_INLINE constexpr explicit ptr(const pointer_state& state) : base_of_ptr<T>(state) {}

  // Adds const or volatile, or converts to a pointer to void. The bounds and the name are kept.
  template <class U, class = typename if_converts_in_place<U, T>::type>
  FAULTLINE_INLINE ptr(const ptr<U>& other)
      : ptr(state_holder::state_in(other).template recast<U, T>()) {}

  // Never usable: it is here for its static_assert message.
  template <class U, class = typename if_converts_in_place<U, T>::type>
  FAULTLINE_INLINE ptr(U* /*raw*/) {
    static_assert(
        always_false<U>,
        "faultline: a raw pointer has no bounds. Write fl::bind(pointer, count, \"name\"), "
        "or p + i where you wrote &p[i].");
  }

  // Element i from this pointer. Faults if it is out of bounds, misaligned or null.
  FAULTLINE_INLINE reference operator[](index_with_site i) const& {
    return *this->state_.template subscript<T>(i);
  }
  FAULTLINE_INLINE reference operator[](index_with_site i) const&& {
    return *this->state_.template element<T>(i.value, i.where);
  }

  // Checks the element, as p[0] does. This operator cannot capture the caller's line, so prefer
  // p[0].member.
  FAULTLINE_INLINE T* operator->() const {
    return this->state_.template element<T>(0, {}, /*is_variable=*/true);
  }

  // Whether the address is not null. It says nothing about the bounds.
  FAULTLINE_INLINE explicit operator bool() const { return any_address(*this).value != 0; }

  // Moves by n elements, with no check. The line is kept, and a later fault reports it as
  // `formed_at`.
  FAULTLINE_INLINE ptr& operator+=(offset_with_site n) {
    this->state_.note_arithmetic(n.where);
    return advance(n.value);
  }
  FAULTLINE_INLINE ptr& operator-=(offset_with_site n) {
    this->state_.note_arithmetic(n.where);
    return advance(wrapping_sub(0, n.value));
  }
  FAULTLINE_INLINE ptr operator+(offset_with_site n) const { return ptr(*this).operator+=(n); }
  FAULTLINE_INLINE ptr operator-(offset_with_site n) const { return ptr(*this).operator-=(n); }

  // Moves by one element, with no check. No line is kept, so a fault in a helper that steps through
  // its argument still reports the caller's arithmetic.
  FAULTLINE_INLINE ptr& operator++() { return advance(1); }
  FAULTLINE_INLINE ptr& operator--() { return advance(-1); }
  FAULTLINE_INLINE ptr operator++(int) { return ptr(advance(1)).advance(-1); }
  FAULTLINE_INLINE ptr operator--(int) { return ptr(advance(-1)).advance(1); }

  // The distance in elements from another pointer, checked or raw, to the same type.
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
FAULTLINE_INLINE ptr<T> operator+(offset_with_site n, const ptr<T>& p) {
  return p.operator+(n);
}

template <class U, class T>
FAULTLINE_INLINE stl::ptrdiff_t operator-(U* raw, const ptr<T>& p) {
  return any_address::difference<U, T>(raw, p);
}

}  // namespace checked_pointer

template <class T>
struct grows_when_checked<checked_pointer::ptr<T>> : stl::true_type {};

FAULTLINE_INLINE const pointer_state& state_of(const checked_pointer::state_holder& p) {
  return checked_pointer::state_holder::state_in(p);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
