// Reads a view's options, and works out those of its parts.
#pragma once

#include <faultline/detail/core/coordinates.hpp>
#include <faultline/options.hpp>

namespace faultline::detail {

template <class Option, class... Options>
inline constexpr bool has_option = (stl::is_same_v<Option, Options> || ...);

template <class Option>
inline constexpr bool is_shape = false;
template <int64_t... Extents>
inline constexpr bool is_shape<shape<Extents...>> = true;

// What the library asks of an fl::shape.
template <class Shape>
struct constants;
template <int64_t... Extents>
struct constants<shape<Extents...>> {
  static constexpr int rank = sizeof...(Extents);
  static constexpr int dynamic_count = (0 + ... + (Extents == dynamic ? 1 : 0));
  static constexpr bool any = dynamic_count != rank;

  // The constant of a dimension, or fl::dynamic if it has none or there is no such dimension.
  static FAULTLINE_INLINE constexpr int64_t at(int dim) {
    int64_t found = dynamic;
    int d = 0;
    ((found = d++ == dim ? Extents : found), ...);
    return found;
  }

  // How many of the dimensions before `dim` are dynamic.
  static FAULTLINE_INLINE constexpr int dynamic_before(int dim) {
    int count = 0;
    for (int d = 0; d < dim; ++d) count += at(d) == dynamic ? 1 : 0;
    return count;
  }
};

// The shape whose dimensions are those of Shape from `First` on. The first of them is dynamic
// unless `KeepsFirst`, and the last is divided by `Lanes`.
template <class Shape, int First, bool KeepsFirst, int64_t Lanes, class Dims>
struct derive_shape;
template <class Shape, int First, bool KeepsFirst, int64_t Lanes, int... Dim>
struct derive_shape<Shape, First, KeepsFirst, Lanes, dims<Dim...>> {
  template <int Which>
  static constexpr int64_t from =
      Which == 0 && !KeepsFirst ? dynamic : constants<Shape>::at(First + Which);

  using type =
      shape<(from<Dim> != dynamic && Dim + 1 == sizeof...(Dim) ? from<Dim> / Lanes : from<Dim>)...>;
};

template <int Rank>
using dynamic_shape = typename derive_shape<shape<>, 0, true, 1, first_dims<Rank>>::type;

template <class Shape>
using shape_of_row =
    typename derive_shape<Shape, 1, true, 1, first_dims<constants<Shape>::rank - 1>>::type;

template <class Shape>
using shape_of_slice =
    typename derive_shape<Shape, 0, false, 1, first_dims<constants<Shape>::rank>>::type;

template <class Shape, int64_t Lanes>
using shape_of_vectors =
    typename derive_shape<Shape, 0, true, Lanes, first_dims<constants<Shape>::rank>>::type;

// The fl::shape among the options, or else one with no constant.
template <int Rank, class... Options>
struct find_shape {
  using type = dynamic_shape<Rank>;
};
template <int Rank, class First, class... Rest>
struct find_shape<Rank, First, Rest...> {
  using type = stl::conditional_t<is_shape<First>, First, typename find_shape<Rank, Rest...>::type>;
};

// Adds an option to the end of a type's arguments, if `Wanted`.
template <class Type, class Option, bool Wanted>
struct add_option {
  using type = Type;
};
template <template <class...> class Type, class... Argument, class Option>
struct add_option<Type<Argument...>, Option, true> {
  using type = Type<Argument..., Option>;
};

// Adds a view's options to `Part`, in their order, with Shape in place of its shape. A shape with
// no constant is left out, and fl::unit_stride is there if `UnitStride` says so.
template <class Part, class Shape, bool UnitStride, class... Options>
struct with_options : add_option<Part, unit_stride, UnitStride> {};
template <class Part, class Shape, bool UnitStride, class First, class... Rest>
struct with_options<Part, Shape, UnitStride, First, Rest...> {
  static constexpr bool is_stride = stl::is_same_v<First, unit_stride>;
  static constexpr bool is_kept =
      is_shape<First> ? constants<Shape>::any : !is_stride || UnitStride;
  using longer = add_option<Part, stl::conditional_t<is_shape<First>, Shape, First>, is_kept>;
  using type =
      typename with_options<typename longer::type, Shape, UnitStride && !is_stride, Rest...>::type;
};

}  // namespace faultline::detail
