// Binding: from a raw pointer or an fl::ptr, to a new fl::ptr or a view.
#pragma once

#include <faultline/detail/pointer/offset_at.hpp>
#include <faultline/detail/pointer/validate_binding.hpp>

#if FAULTLINE_ANY_CHECK
#include <faultline/detail/pointer/checked_ptr.hpp>
#endif

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The type behind fl::ptr.
#if FAULTLINE_ANY_CHECK
using checked_pointer::ptr;
#else
template <class T>
using ptr = T*;
#endif

// p + n, written at n's site and not here.
template <class T>
FAULTLINE_INLINE ptr<T> advanced(ptr<T> p, const offset_at& n) {
#if FAULTLINE_ANY_CHECK
  return p + n;
#else
  return p + n.value;
#endif
}

// What a binding is made from: a raw pointer, or a checked one that brings its bounds and name.
template <class T>
struct binding_source {
  T* data;
  bool present;  // False for null, and for null plus an offset, whose address is not null.
  parent_bounds parent{};
  // A view of up to this many elements needs no further test. A raw pointer is taken at its word.
  uint32_t elements_ahead;
  binding_info parent_binding{};

  FAULTLINE_INLINE binding_source(T* raw)
      : data(raw),
        present(raw != nullptr),
        elements_ahead(present && is_aligned(detail::as_bytes(raw), align_of<T>) ? int32_max : 0) {}

#if FAULTLINE_ANY_CHECK
  template <class U>
  FAULTLINE_INLINE binding_source(const ptr<U>& p) {
    static_assert(converts_in_place<U, T>,
                  "faultline: the pointer's element type is not the view's. Make the view's "
                  "elements const, or convert the pointer with fl::cast.");
    const pointer_state state = detail::state_of(p).template recast<U, T>();
    data = state.unchecked<T>();
    present = state.buffer != nullptr;
    parent = {state.position, state.limit, true};
    elements_ahead = state.elements_ahead;
    parent_binding = state.binding;
  }
#endif

  // A new binding, or the parent's if there is one and no name is given.
  FAULTLINE_INLINE binding_info binding_for(name_argument name, const site& where) const {
    const bool inherits = name.text == nullptr && parent.known;
    return inherits ? retyped<T>(parent_binding) : named_binding<T>(name, where);
  }
};

// A pointer to `data`, which is element `position` of `count`. It validates nothing.
template <class T>
FAULTLINE_INLINE ptr<T> make_pointer(T* data, [[maybe_unused]] bool present,
                                     [[maybe_unused]] int64_t position,
                                     [[maybe_unused]] int64_t count,
                                     [[maybe_unused]] const binding_info& binding) {
#if FAULTLINE_ANY_CHECK
  return ptr<T>(pointer_state::at_element(data, present, position, count, binding));
#else
  return data;
#endif
}

template <class T>
FAULTLINE_INLINE ptr<T> bind_pointer(const binding_source<T>& source,
                                     [[maybe_unused]] int64_t count,
                                     [[maybe_unused]] name_argument name,
                                     [[maybe_unused]] const site& where) {
  if constexpr (any_check) {
    const binding_info binding = source.binding_for(name, where);
    detail::validate_binding(source.data, source.present, row_major<1>{{{count}}}, rules_for<T>(),
                             source.parent, source.elements_ahead, binding, name, where);
    return detail::make_pointer(source.data, source.present, 0, count, binding);
  } else {
    return source.data;
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
