// The type of x[b], for a view or an array of rank 2 or more.
#pragma once

#include <faultline/detail/view/view_base.hpp>

namespace faultline::detail {

// Enables the conversion of an array or a row of T to a pointer to U, if `Decays` is true.
template <class T, class U, class Decays>
struct if_decays : stl::enable_if<Decays::value && stl::is_convertible_v<T*, U*>> {};

inline namespace FAULTLINE_MODE {

// The result of x[b]: a view of one rank less, whose reports also give b and the shape of x.
template <class Parent, int Fixed>
class row : public view_for<typename subscripted<Parent, Fixed>::type>::type {
  using T = typename Parent::element_type;
  using own_state = typename subscripted<Parent, Fixed>::type;
  static constexpr int remaining = own_state::rank;
  using decays = stl::bool_constant<remaining == 1 && !own_state::mapping_type::strided>;
  using indexer_type = view_indexer<Parent, Fixed>;
  using origin_type = decltype(indexer_type::origin);

 public:
  // For Faultline's own use: x[b] makes a row.
  FAULTLINE_INLINE row(const own_state& given, const origin_type& origin)
      : view_for<own_state>::type(given), origin_(origin) {}

  // Copies the row, and none of its elements.
  row(const row&) = default;

  // Makes this variable a view of the other's elements.
  row& operator=(const row&) & = default;

  // Never usable: it is here for its static_assert message.
  template <class Other>  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  FAULTLINE_INLINE void operator=(const Other& /*other*/) const&& {
    explain_assignment_to_temporary<Other>();
  }

  // The element at one index for each remaining dimension. Faults if any index is out of bounds.
  template <class... Index>
  FAULTLINE_INLINE T& operator()(index_with_site first, Index... rest) const {
    [[maybe_unused]] T& checked = indexer_of(*this).element(first, rest...);
    // For an array, use the address that the check computed. For a view, an address computed from
    // the row's start takes less arithmetic.
    if constexpr (stl::is_empty_v<typename Parent::mapping_type>) {
      return checked;
    } else {
      return *no_origin::locate(this->state(), detail::indices<remaining>(first.value, rest...));
    }
  }

  // Element i of a row of rank 1, and otherwise the next row down. Faults if i is out of bounds.
  FAULTLINE_INLINE decltype(auto) operator[](index_with_site i) const {
    if constexpr (remaining == 1) {
      return (*this)(i);
    } else {
      return indexer_of(*this).subscript(i);
    }
  }

  // A pointer to element n of a contiguous row of rank 1, with the row's bounds.
  template <class = void>
  FAULTLINE_INLINE ptr<T> operator+(offset_with_site n) const {
    require_pointer<>();
    return detail::add_offset(this->data(), n);
  }

  // A contiguous row of rank 1 converts to a pointer to its first element, as that of a C array
  // does.
  template <class U, class = typename if_decays<T, U, decays>::type>
  FAULTLINE_INLINE operator ptr<U>() const {
    return this->data();
  }

  // For Faultline's own use: a pointer to the first element, whose reports say which row it is.
  template <class = void>
  FAULTLINE_INLINE ptr<T> data_with_place() const {
    require_pointer<>();
#if FAULTLINE_ANY_CHECK && defined(__CUDA_ARCH__)
    pointer_state pointer = detail::state_of(this->data());
    if (pointer.binding.table_number != 0) {
      const auto resolved = origin_.resolve(this->state());
      const packed_row place = packed_row::of(resolved.parent.mapping().extents,
                                              resolved.full_index(coordinates<remaining>{}));
      pointer.binding.name = reinterpret_cast<const char*>(place.extents);
      pointer.binding.file = reinterpret_cast<const char*>(place.start);
    }
    return ptr<T>(pointer);
#else
    return this->data();
#endif
  }

  friend FAULTLINE_INLINE indexer_type indexer_of(const row& r) { return {r.state(), r.origin_}; }

 private:
  template <class = void>
  static FAULTLINE_INLINE void require_pointer() {
    static_assert(remaining == 1,
                  "faultline: only a row of rank 1 is a pointer. Index it again, or use data().");
    static_assert(!own_state::mapping_type::strided,
                  "faultline: this row's stride may not be 1, so it is no pointer. Take it from a "
                  "slice() in place of a subview(), give the view fl::unit_stride, or use "
                  "fl::vectors.");
  }

  origin_type origin_;
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
