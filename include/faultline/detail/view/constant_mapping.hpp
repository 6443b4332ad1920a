// The mapping of a view with the option fl::shape or fl::unit_stride, which stores no constant.
#pragma once

#include <faultline/detail/core/mapping.hpp>
#include <faultline/detail/view/view_options.hpp>

namespace faultline::detail {

template <class Number, class Role, int Count>
struct number_storage {
  Number numbers[Count];
};
template <class Number, class Role>
struct number_storage<Number, Role, 0> {};

// A number for each dimension, of which only those that are dynamic in Shape are stored. `Role`
// tells two of these apart as base classes.
template <class Number, class Role, class Shape, class Dims = first_dims<constants<Shape>::rank>>
struct dynamic_numbers;
template <class Number, class Role, class Shape, int... Dim>
struct dynamic_numbers<Number, Role, Shape, dims<Dim...>>
    : number_storage<Number, Role, constants<Shape>::dynamic_count> {
  dynamic_numbers() = default;
  FAULTLINE_INLINE explicit dynamic_numbers(const coordinates<sizeof...(Dim)>& all) {
    (set<Dim>(all), ...);
  }

  template <int Which>
  FAULTLINE_INLINE Number get() const {
    constexpr int64_t constant = constants<Shape>::at(Which);
    if constexpr (constant == dynamic) {
      constexpr int position = constants<Shape>::dynamic_before(Which);
      return this->numbers[position];
    } else {
      return static_cast<Number>(constant);
    }
  }

 private:
  template <int Which>
  FAULTLINE_INLINE void set([[maybe_unused]] const coordinates<sizeof...(Dim)>& all) {
    if constexpr (constants<Shape>::at(Which) == dynamic) {
      constexpr int position = constants<Shape>::dynamic_before(Which);
      this->numbers[position] = static_cast<Number>(all.at[Which]);
    }
  }
};

// A stride and a factor of an offset as constants, or `dynamic`.
template <class Mapping, class... Options>
FAULTLINE_INLINE constexpr int64_t constant_stride(int dim) {
  if (!Mapping::strided) return 0;
  return has_option<unit_stride, Options...> && dim == Mapping::rank - 1 ? 1 : dynamic;
}
template <class Mapping, class Shape, class... Options>
FAULTLINE_INLINE constexpr int64_t constant_factor(int dim) {
  if (Mapping::strided) return constant_stride<Mapping, Options...>(dim);
  return dim == 0 ? 0 : constants<Shape>::at(dim);
}

// Which of a constant_mapping's numbers are constants. Those that it never reads count as 0.
template <class Mapping, class Shape, class Dims, class... Options>
struct mapping_constants;
template <class Mapping, class Shape, int... Dim, class... Options>
struct mapping_constants<Mapping, Shape, dims<Dim...>, Options...> {
  static constexpr bool is_narrow = has_option<offset32, Options...>;
  using extents = dynamic_numbers<int64_t, dims<0>, Shape>;
  using strides =
      dynamic_numbers<int64_t, dims<1>, shape<constant_stride<Mapping, Options...>(Dim)...>>;
  // As in offset32_mapping, the factors of a 32-bit offset are kept a second time, as ints.
  using narrow_factors =
      dynamic_numbers<int, dims<2>,
                      shape<(is_narrow ? constant_factor<Mapping, Shape, Options...>(Dim) : 0)...>>;
};

template <class Mapping, class Constants, class Dims = first_dims<Mapping::rank>>
struct constant_mapping;
template <class Mapping, class Constants, int... Dim>
// NOLINTNEXTLINE(misc-multiple-inheritance): only a base class can be empty and take no room.
struct constant_mapping<Mapping, Constants, dims<Dim...>>
    : Constants::extents, Constants::strides, Constants::narrow_factors {
  using extents = typename Constants::extents;
  using strides = typename Constants::strides;
  using narrow_factors = typename Constants::narrow_factors;

  constant_mapping() = default;
  FAULTLINE_INLINE constant_mapping(const Mapping& full)
      : extents(full.extents), strides(full.factors()), narrow_factors(full.factors()) {}

  FAULTLINE_INLINE Mapping dynamic() const {
    if constexpr (Mapping::strided) {
      return {{{extents::template get<Dim>()...}}, {{strides::template get<Dim>()...}}};
    } else {
      return {{{extents::template get<Dim>()...}}};
    }
  }

  FAULTLINE_INLINE auto offset_of(const coordinates<Mapping::rank>& index) const {
    if constexpr (Constants::is_narrow) {
      const int factors[] = {narrow_factors::template get<Dim>()...};
      return Mapping::offset(index, factors);
    } else {
      return dynamic().offset_of(index);
    }
  }
};

}  // namespace faultline::detail
