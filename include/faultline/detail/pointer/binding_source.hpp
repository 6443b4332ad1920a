// Binding, which is making an fl::ptr or a view from a raw pointer or another fl::ptr.
#pragma once

#include <faultline/detail/pointer/mode_dependent.hpp>
#include <faultline/detail/pointer/offset_with_site.hpp>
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

// p + n. A report gives the line that n captured, and not this one.
template <class T>
FAULTLINE_INLINE ptr<T> add_offset(ptr<T> p, const offset_with_site& n) {
#if FAULTLINE_ANY_CHECK
  return p + n;
#else
  return p + n.value;
#endif
}

// The data of a new binding: a raw pointer, or a checked one with its bounds and name.
template <class T>
struct binding_source {
  T* data;
  bool present;  // False for null, and for null plus an offset, whose address is not null.
  parent_bounds parent{};
  // A view of up to this many elements is known to fit, and needs no further test. A raw pointer
  // has no bounds, so if it is aligned and not null it gets int32_max.
  uint32_t elements_to_end;
  binding_info parent_binding{};

  FAULTLINE_INLINE binding_source(T* raw)
      : data(raw),
        present(raw != nullptr),
        elements_to_end(present && is_aligned(detail::as_bytes(raw), align_of<T>) ? int32_max : 0) {
  }

#if FAULTLINE_ANY_CHECK
  template <class U>
  FAULTLINE_INLINE binding_source(const ptr<U>& p) {
    static_assert(converts_in_place<U, T>,
                  "faultline: the pointer's element type is not the view's. Make the view's "
                  "elements const, or convert the pointer with fl::cast.");
    const pointer_state state = detail::state_of(p).template recast<U, T>();
    data = state.unchecked<T>();
    present = state.buffer != nullptr;
    parent = {state.position, state.limit, true, state.binding.table_number == sized_by_launch};
    elements_to_end = state.elements_to_end;
    parent_binding = with_own_size(state.binding);
  }
#endif

  // The name and location for reports: the parent pointer's if there is one and no name is given,
  // and otherwise new ones.
  FAULTLINE_INLINE binding_info binding_for(name_argument name, const site& where) const {
    const bool inherits = name.text == nullptr && parent.known;
    return inherits ? retyped<T>(parent_binding)
                    : named_binding<T>(detail::as_bytes(data), name, where);
  }
};

// A pointer to `data`, which is element `position` of a buffer of `count`. It validates nothing.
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

// Implements fl::bind: validates `count` elements from the source, and returns a pointer to them.
template <class T>
FAULTLINE_INLINE ptr<T> bind_pointer(const binding_source<T>& source,
                                     [[maybe_unused]] int64_t count,
                                     [[maybe_unused]] name_argument name,
                                     [[maybe_unused]] const site& where) {
  if constexpr (any_check) {
    const binding_info binding = source.binding_for(name, where);
    detail::validate_binding(source.data, source.present, row_major<1>{{{count}}}, rules_for<T>(),
                             source.parent, source.elements_to_end, binding, name, where);
    return detail::make_pointer(source.data, source.present, 0, count, binding);
  } else {
    return source.data;
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
