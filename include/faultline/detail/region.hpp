// The state behind every view and array, and the hot half of their checks.
#pragma once

#include <faultline/options.hpp>
#include <faultline/pointer.hpp>

namespace faultline::detail {

template <class Option, class... Options>
inline constexpr bool has_option = (stl::is_same_v<Option, Options> || ...);

// nvcc ignores __restrict__ on a member and inside `if constexpr`, but honours it on this local.
// It is for const elements alone: two such references to one writable element would not alias.
template <class T, class Layout>
FAULTLINE_INLINE T* locate(T* data, const Layout& layout, const coordinates<Layout::rank>& index,
                           stl::true_type /*read_only*/) {
  T* __restrict promised = data;
  return layout.locate(promised, index);
}

template <class T, class Layout>
FAULTLINE_INLINE T* locate(T* data, const Layout& layout, const coordinates<Layout::rank>& index,
                           stl::false_type /*read_only*/) {
  return layout.locate(data, index);
}

inline namespace FAULTLINE_MODE {

// What only a checked view knows. It takes no space in a release build.
struct label {
#if FAULTLINE_ANY_CHECK
  origin from;
  bool present;  // A part of an absent view is absent too, though its address is not null.

  FAULTLINE_INLINE static label of(const origin& from, bool present = true) {
    return {from, present};
  }
  FAULTLINE_INLINE origin who() const { return from; }
#else
  static constexpr bool present = true;

  FAULTLINE_INLINE static label of(const origin&, bool = true) { return {}; }
  FAULTLINE_INLINE static origin who() { return {}; }
#endif
};

template <class T, class Layout, class... Options>
struct region : label {
  static_assert(Layout::rank >= 1 && Layout::rank <= max_rank,
                "faultline: the rank of a view is 1 to 8. Merge dimensions that are contiguous.");
  static_assert((has_option<Options, offset32, read_only, overlapping> && ...),
                "faultline: the options are fl::offset32, fl::read_only and fl::overlapping.");
  static_assert(stl::is_const_v<T> || !has_option<read_only, Options...>,
                "faultline: fl::read_only is for const elements. Add const, or remove the option.");

  using element_type = T;
  using index_type = coordinates<Layout::rank>;
  static constexpr int rank = Layout::rank;
  static constexpr bool is_array = stl::is_empty_v<Layout>;

  T* data;
  stl::conditional_t<has_option<offset32, Options...> && (rank > 1 || Layout::strided),
                     narrow_layout<Layout>, Layout>
      layout;

  static FAULTLINE_INLINE constexpr terms own_terms(bool contiguous = false) {
    return terms_for<T>(has_option<offset32, Options...>,
                        !stl::is_const_v<T> && !has_option<overlapping, Options...>, contiguous);
  }

  static FAULTLINE_INLINE region bind(const source<T>& s, const Layout& layout, name_text name,
                                      const site& where) {
    const origin who_is = s.named(name, where);
    const region r{label::of(who_is, s.present), s.data, layout};
    admit(s.data, s.present, layout, own_terms(), s.available, who_is, name, where);
    return r;
  }

  // For a report, where an array is worth the trouble of a full origin.
  FAULTLINE_INLINE origin culprit() const { return is_array ? bound_origin<T>({}, {}) : who(); }

  FAULTLINE_INLINE T* unchecked(const index_type& index) const {
    using promise = stl::bool_constant<has_option<read_only, Options...>>;
    return detail::locate(data, layout, index, promise{});
  }

  FAULTLINE_INLINE T* data_if_present() const { return present ? data : nullptr; }

  // The base and the offset are added as numbers, so that an offset that is a known multiple drops
  // out and leaves one test of the base for a whole kernel.
  FAULTLINE_INLINE bool aligned_at(const index_type& index, uint32_t alignment) const {
    const auto& shape = layout.dynamic();
    uint32_t offset = 0;
    each_dim<rank>([&](int d) {
      offset += static_cast<uint32_t>(index.at[d]) * static_cast<uint32_t>(shape.stride(d));
    });
    auto base = static_cast<uint32_t>(address_of(data));
#ifdef __CUDA_ARCH__
    // nvcc knows the alignment of a shared array only in the shared window's own addresses.
    if (is_array && __isShared(bytes_at(data)))
      base = static_cast<uint32_t>(__cvta_generic_to_shared(bytes_at(data)));
#endif
    return (base + offset * uint32_t{sizeof(T)}) % alignment == 0;
  }

  // Checks an access to a V at `index`: all of it is inside the row, and it is aligned.
  template <class V>
  FAULTLINE_INLINE T* access(const index_type& index, access_kind kind, const site& where) const {
    if constexpr (check_bounds || check_alignment) {
      constexpr int64_t count = size_of<V> / size_of<T>;
      const auto& shape = layout.dynamic();
      bool good = true;
      if constexpr (check_bounds) {
        good = present;
        each_dim<rank - 1>([&](int d) { good &= inside(index.at[d], shape.extents.at[d]); });
        const int64_t i = index.at[rank - 1];
        const int64_t row = shape.extents.at[rank - 1];
        good &= covers(row, i, count);
        good &= count == 1 || shape.stride(rank - 1) == 1;
      }
      // The base was aligned for T when it was bound.
      if constexpr (check_alignment && alignof(V) > alignof(T)) {
        good &= aligned_at(index, alignof(V));
      }
      if (!good)
        raise_index(where, culprit(), bytes_at(data_if_present()), shape, index, touching<V>(kind));
    }
    return unchecked(index);
  }

  // Checks `counts` elements along each dimension from `first`. An empty tile may be anywhere.
  template <size_t Alignment>
  FAULTLINE_INLINE void check_tile(const index_type& first, const index_type& counts,
                                   const site& where) const {
    constexpr request wanted = touching<T, Alignment>();
    if constexpr (check_bounds || check_alignment) {
      const auto& shape = layout.dynamic();
      bool empty = false;
      bool within = present;
      each_dim<rank>([&](int d) {
        empty |= counts.at[d] == 0;
        within &= covers(shape.extents.at[d], first.at[d], counts.at[d]);
      });
      bool good = !check_bounds || within;
      good &= !check_alignment || aligned_at(first, wanted.alignment);
      if (!good && !empty)
        raise_box(where, culprit(), bytes_at(data_if_present()), shape, first, counts, wanted);
    }
  }

  // Checks the last of the leading `Given` indices, as x[b] does.
  template <int Given>
  FAULTLINE_INLINE void check_row(const index_type& index, const site& where) const {
    if constexpr (check_bounds) {
      const auto& shape = layout.dynamic();
      if (inside(index.at[Given - 1], shape.extents.at[Given - 1])) return;
      coordinates<Given> leading{};
      for (int d = 0; d < Given; ++d) leading.at[d] = index.at[d];
      request wanted = claiming<T>();
      wanted.access = access_through<T>;
      raise_index(where, culprit(), bytes_at(data_if_present()), shape, leading, wanted);
    }
  }

  FAULTLINE_INLINE int dimension([[maybe_unused]] const index_at& dim) const {
    if constexpr (check_bounds) {
      if (!inside(dim.value, rank)) {
        raise_dimension(dim.where, culprit(), bytes_at(data_if_present()), layout.dynamic(),
                        dim.value);
      }
    }
    return static_cast<int>(dim.value);
  }

  // The first element of [first, first + count) along one dimension, once that is checked.
  FAULTLINE_INLINE T* claim(int dim, int64_t first, [[maybe_unused]] int64_t count,
                            [[maybe_unused]] const site& where) const {
    index_type index{};
    for (int d = 0; d < rank; ++d) index.at[d] = d == dim ? first : 0;
    if constexpr (check_bounds) {
      if (count != 0 && !covers(layout.extents.at[dim], first, count)) {
        index_type counts = layout.extents;
        for (int d = 0; d < rank; ++d) counts.at[d] = d == dim ? count : counts.at[d];
        raise_box(where, who(), bytes_at(data_if_present()), layout.dynamic(), index, counts,
                  claiming<T>());
      }
    }
    return unchecked(index);
  }

  FAULTLINE_INLINE ptr<T> pointer() const {
    if constexpr (any_check) {
      const reach far = layout.dynamic().reached();
      const auto below = static_cast<int64_t>(far.size != 0 ? far.below : 0);
      const auto count = static_cast<int64_t>(far.size != 0 ? far.below + far.above + 1 : 0);
      return pointer_to(data, present, below, count, who());
    } else {
      return data;
    }
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
