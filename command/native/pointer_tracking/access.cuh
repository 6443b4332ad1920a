// Checks for `e[i]`, `*e`, `e->m` and `(V&)e`. Each is valid whatever the type of e: a class that
// is neither one of PyTorch's accessors nor of a fixed length is handed back as it came.
//
//   x[i] = 0    becomes    at<7>(x, bounds_of_x, "x", site)[i] = 0
#pragma once

#include "census.cuh"
#include "check.cuh"

namespace faultline_run {

// A site's `Next` says what the source does with the element: this, a selector for the one member
// that it uses (members.py writes those), or void.
struct then_subscript {};

template <class Next, class T, class = void>
inline constexpr bool selects_data_member = false;
template <class Next, class T>
inline constexpr bool selects_data_member<Next, T, std::void_t<decltype(Next::template of<T>())>> =
    std::is_member_object_pointer_v<decltype(Next::template of<T>())>;

template <class T>
FAULTLINE_RUN_INLINE void check_object(T* object, const bounds& b, const access_site& site) {
  faultline_run::check_bytes(object, sizeof(T), alignof(T), b, site);
}

// A vector or a struct may hang over the end of a buffer, as long as the member that is used does
// not. Of a member array this checks the first element, and its own subscript does the rest.
template <class Next, class T>
FAULTLINE_RUN_INLINE void check_used_part(T* element, const bounds& b, const access_site& site) {
  using Class = std::remove_cv_t<T>;
  if constexpr (selects_data_member<Next, Class>) {
    auto* const member = __builtin_addressof(element->*Next::template of<Class>());
    using Part = std::remove_all_extents_t<std::remove_pointer_t<decltype(+member)>>;
    constexpr auto alignment = alignof(T) < alignof(Part) ? 1 : alignof(Part);  // If it is packed.
    faultline_run::check_bytes(reinterpret_cast<Part*>(member), sizeof(Part), alignment, b, site);
  } else {
    faultline_run::check_object(element, b, site);
  }
}

// For a member array: the bounds of the memory that its struct is in.
struct owner_bounds {
  bounds known;
};

// What `p[i]` gives for a pointer to arrays, on its way to the next subscript.
template <class T>
struct pointer_row {
  T* first;
  bounds known;
};

// The same for an array or an accessor, of which `Given` subscripts have been applied.
template <class Row, int Rank, int Given>
struct shaped_row {
  Row row;
  indexed_shape<Rank> shape;
  bounds known;
};

template <class T, class Next>
struct pointer_subject : pointer_row<T> {
  access_site site;

  template <class Index>
  FAULTLINE_RUN_INLINE decltype(auto) operator[](Index i) const {
    T* const element = __builtin_addressof(this->first[i]);
    if constexpr (std::is_array_v<T> && std::is_same_v<Next, then_subscript>) {
      return pointer_row<std::remove_extent_t<T>>{*element, this->known};
    } else {
      if constexpr (!std::is_array_v<T>) {
        faultline_run::check_used_part<Next>(element, this->known, site);
      }
      return *element;
    }
  }
  FAULTLINE_RUN_INLINE decltype(auto) operator*() const { return (*this)[0]; }
  FAULTLINE_RUN_INLINE T* operator->() const { return __builtin_addressof((*this)[0]); }
};

template <class Row, int Rank, int Given, class Next>
struct shaped_subject : shaped_row<Row, Rank, Given> {
  access_site site;

  template <class Index>
  FAULTLINE_RUN_INLINE decltype(auto) operator[](Index i) {
    using Inner = decltype(this->row[i]);
    this->shape.index.at[Given] = static_cast<std::int64_t>(i);
    if constexpr (Given + 1 == Rank) {
      faultline_run::check_index<std::remove_reference_t<Inner>>(this->shape, site);
      // An accessor may be a row of another, and a member array may be in a struct that is cut
      // short. For other arrays `known` is empty.
      faultline_run::check_used_part<Next>(__builtin_addressof(this->row[i]), this->known, site);
      return this->row[i];
    } else if constexpr (std::is_same_v<Next, then_subscript>) {
      return shaped_row<Inner, Rank, Given + 1>{this->row[i], this->shape, this->known};
    } else {
      return this->row[i];
    }
  }
  FAULTLINE_RUN_INLINE decltype(auto) operator*() { return (*this)[0]; }
  FAULTLINE_RUN_INLINE auto* operator->() { return __builtin_addressof((*this)[0]); }
};

template <class Array, int Dim = 0, int Rank>
FAULTLINE_RUN_INLINE void set_array_shape(fl::any_strides<Rank>& mapping) {
  using Row = std::remove_extent_t<Array>;
  mapping.extents.at[Dim] = std::extent_v<Array>;
  mapping.strides.at[Dim] = sizeof(Row) / sizeof(std::remove_all_extents_t<Row>);
  if constexpr (Dim + 1 < Rank) set_array_shape<Row, Dim + 1>(mapping);
}

template <class X>
FAULTLINE_RUN_INLINE auto shape_of(X& x, const char* name) {
  indexed_shape<rank_of<X>()> shape{name};
  if constexpr (std::is_array_v<X>) {
    shape.data = fl::as_bytes(x);
    set_array_shape<X>(shape.mapping);
  } else {
    shape.data = fl::as_bytes(x.data());
    fl::each_dim<rank_of<X>()>([&](int d) {
      shape.mapping.extents.at[d] = x.size(d);
      shape.mapping.strides.at[d] = x.stride(d);
    });
  }
  return shape;
}

template <class X, class = void>
inline constexpr std::int64_t tuple_length = 0;
// NOLINTBEGIN(modernize-type-traits): tuple_size_v would be an error for a type that has none.
template <class X>
inline constexpr std::int64_t tuple_length<X, std::void_t<decltype(std::tuple_size<X>::value)>> =
    std::tuple_size<X>::value;
// NOLINTEND(modernize-type-traits)

// The length of a std::array or of one of GLM's vectors and matrices, and otherwise 0.
template <class X, class = void>
inline constexpr std::int64_t fixed_length = tuple_length<X>;
template <class X>
inline constexpr std::int64_t
    fixed_length<X, std::enable_if_t<(X::length() > typename X::length_type{0})>> = X::length();

template <class X>
struct fixed_length_subject {
  X&& x;
  const char* name;
  access_site site;

  template <class Index>
  FAULTLINE_RUN_INLINE decltype(auto) operator[](Index i) const {
    indexed_shape<1> shape{name, __builtin_addressof(x)};
    shape.mapping.extents.at[0] = fixed_length<plain<X>>;
    shape.mapping.strides.at[0] = 1;
    shape.index.at[0] = static_cast<std::int64_t>(i);
    faultline_run::check_index<std::remove_reference_t<decltype(x[i])>>(shape, site);
    return static_cast<X&&>(x)[i];
  }
};

template <class X>
inline constexpr bool is_row = false;
template <class T>
inline constexpr bool is_row<pointer_row<T>> = true;
template <class Row, int Rank, int Given>
inline constexpr bool is_row<shaped_row<Row, Rank, Given>> = true;

template <int Site, class Next, class T>
FAULTLINE_RUN_INLINE auto subject_for(const pointer_row<T>& row, const access_site& site) {
  count_site<Site, std::conditional_t<std::is_array_v<T>, census_no_access, census_pointer>>();
  return pointer_subject<T, Next>{row, site};
}

template <int Site, class Next, class Row, int Rank, int Given>
FAULTLINE_RUN_INLINE auto subject_for(const shaped_row<Row, Rank, Given>& row,
                                      const access_site& site) {
  count_site<Site, std::conditional_t<Given + 1 == Rank, census_shaped, census_no_access>>();
  return shaped_subject<Row, Rank, Given, Next>{row, site};
}

// `known` is x's bounds, its owner's, or the launch's table, in which a pointer is looked up.
template <int Site, class Next = void, class X, class Known>
FAULTLINE_RUN_INLINE decltype(auto) at(X&& x, [[maybe_unused]] const Known& known,
                                       [[maybe_unused]] const char* name,
                                       [[maybe_unused]] const access_site& site) {
  constexpr bool is_given = std::is_same_v<Known, bounds>;
  constexpr bool is_member = std::is_same_v<Known, owner_bounds>;
  if constexpr (is_row<plain<X>>) {
    return faultline_run::subject_for<Site, Next>(x, site);
  } else if constexpr (is_sized_array<X> || is_accessor<plain<X>>) {
    shaped_row<std::remove_reference_t<X>&, rank_of<X>(), 0> row{x, shape_of(x, name), {}};
    if constexpr (is_given && is_accessor<plain<X>>) row.known = known;
    if constexpr (is_member) row.known = known.known;
    return faultline_run::subject_for<Site, Next>(row, site);
  } else if constexpr (is_pointer_or_array<X> && is_given) {
    return faultline_run::subject_for<Site, Next>(pointer_row<pointee_t<X>>{x, known}, site);
  } else if constexpr (std::is_array_v<plain<X>> && is_member) {
    return faultline_run::subject_for<Site, Next>(pointer_row<pointee_t<X>>{x, known.known}, site);
  } else if constexpr (is_pointer_or_array<X>) {
    pointer_row<pointee_t<X>> row{x, {}};
    if constexpr (!is_member) row.known = find(known, x, name);
    return faultline_run::subject_for<Site, Next>(row, site);
  } else if constexpr (fixed_length<plain<X>> > 0) {
    count_site<Site, census_shaped>();
    return fixed_length_subject<X>{static_cast<X&&>(x), name, site};
  } else {
    count_site<Site, std::conditional_t<std::is_class_v<plain<X>>, plain<X>, census_no_access>>();
    return static_cast<X&&>(x);
  }
}

// `(V&)e` becomes `(V&)seen_as<Site, V&>(e, bounds_of_its_address, site)`.
template <int Site, class Reference, class X>
FAULTLINE_RUN_INLINE X&& seen_as(X&& x, [[maybe_unused]] const bounds& known,
                                 [[maybe_unused]] const access_site& site) {
  count_site<Site, census_pointer>();
  using Object = std::remove_reference_t<X>;
  using Seen = std::remove_reference_t<Reference>;
  if constexpr (std::is_convertible_v<X, Reference>) {  // The cast converts, and reads only x.
    faultline_run::check_object<Object>(__builtin_addressof(x), known, site);
  } else {
    auto* const seen = reinterpret_cast<Seen*>(fl::as_bytes(__builtin_addressof(x)));
    faultline_run::check_object(seen, known, site);
  }
  return static_cast<X&&>(x);
}

}  // namespace faultline_run
