// Checks of the subscripts that PTX cannot express: it has no dimensions or members, and a small
// array becomes registers. Only the index is wrapped, so the access and its types stay as they are.
//
//   tile[i][j]    becomes    tile[subscript<...>::at(i, ...)][subscript<...>::at(j, ...)]
//
// A check is a branch to a block that never returns, so the compiler deletes those that it can
// prove. That block has only comments and a trap, which the pass turns into a report.
#pragma once

#include "common.cuh"

namespace faultline_run {

// This header comes before the user's own includes, so it has none of the standard library's.
namespace traits {

template <class T>
T&& any();

template <bool Condition, class T = int>
struct only_if {};
template <class T>
struct only_if<true, T> {
  using type = T;
};

// As a plain alias, clang would take two specialisations that use it for the same one (CWG 1980).
template <class...>
struct valid_of {
  using type = void;
};
template <class... T>
using valid = typename valid_of<T...>::type;

template <class T>
struct bare_of {
  using type = T;
};
template <class T>
struct bare_of<const T> : bare_of<T> {};
template <class T>
struct bare_of<T&> : bare_of<T> {};
template <class T>
struct bare_of<T&&> : bare_of<T> {};
template <class T>
using bare = typename bare_of<T>::type;

template <class T>
inline constexpr bool is_class = __is_class(bare<T>) || __is_union(bare<T>);

// An integer or an enumeration, whose value can be read with no effect.
template <class T, class = void>
inline constexpr bool is_integer = __is_enum(T);
template <class T>
inline constexpr bool is_integer<T, valid<decltype(any<T>() % 1)>> = !is_class<T>;

}  // namespace traits

// How a subscript sees the type of its operand.
template <class T, class = void>
struct indexed {
  static constexpr bool is_array = false;
  static constexpr bool is_accessor = false;
  static constexpr int rank = 0;
  static constexpr long long length = 0;  // 0 unless it is a constant.
  using element = T;
};

template <class Row, size_t Length>
struct indexed<Row[Length]> {
  static constexpr bool is_array = true;
  static constexpr bool is_accessor = false;
  using row = indexed<traits::bare<Row>>;
  static constexpr int rank = 1 + (row::is_array ? row::rank : 0);
  static constexpr long long length = Length;
  template <bool IsArray, class = void>
  struct innermost {
    using type = Row;
  };
  template <class Unused>
  struct innermost<true, Unused> {
    using type = typename row::element;
  };
  using element = typename innermost<row::is_array>::type;
};

template <class Row>
struct indexed<Row[]> : indexed<void> {
  static constexpr bool is_array = true;
  using element = Row;
};

template <class T, long long Length>
struct of_fixed_length : indexed<void> {
  static constexpr int rank = 1;
  static constexpr long long length = Length;
  using element = traits::bare<decltype(traits::any<T&>()[0])>;
};

// std::array and cuda::std::array.
template <template <class, size_t> class Array, class Element, size_t Length>
struct indexed<Array<Element, Length>,
               traits::valid<decltype(traits::any<Array<Element, Length>&>()[0]),
                             decltype(&Array<Element, Length>::fill),
                             typename Array<Element, Length>::const_reverse_iterator,
                             typename traits::only_if<sizeof(Array<Element, Length>) ==
                                                      Length * sizeof(Element)>::type>>
    : of_fixed_length<Array<Element, Length>, Length> {};

// GLM's vectors and matrices.
template <class T>
struct indexed<
    T, traits::valid<decltype(traits::any<T&>()[0]),
                     typename traits::only_if<(T::length() > typename T::length_type{0})>::type>>
    : of_fixed_length<T, T::length()>{};

// PyTorch's accessors, packed or not.
template <class T>
struct indexed<
    T, traits::valid<typename T::PtrType, decltype(traits::any<T&>().stride(0)),
                     decltype(traits::any<T&>().size(0)), decltype(traits::any<T&>().data())>>
    : indexed<void> {
  static constexpr bool is_accessor = true;
  using row = indexed<traits::bare<decltype(traits::any<T&>()[0])>>;
  static constexpr int rank = 1 + (row::is_accessor ? row::rank : 0);
  using element = traits::bare<decltype(*traits::any<T&>().data())>;
};

// The pass finds the element's type in the symbols of these functions.
template <class Element>
struct with_elements {
  template <int Position>
  static FAULTLINE_RUN_INLINE void record(long long value) {
    // In two halves, so that nvcc widens an int only after its check has failed.
    asm volatile("// faultline.value %0, %1, %2;" ::"n"(Position),
                 "r"(static_cast<unsigned>(value)), "r"(static_cast<unsigned>(value >> 32)));
  }

  template <int Site, int Dimension, int Rank, bool HasStrides>
  [[noreturn]] static FAULTLINE_RUN_INLINE void fail() {
    asm volatile("// faultline.index %0, %1, %2, %3, %4;\n\ttrap;" ::"n"(Site), "n"(Dimension),
                 "n"(Rank), "n"(sizeof(Element)), "n"(HasStrides ? 1 : 0));
    __builtin_unreachable();
  }

  template <int Declaration, size_t Bytes>
  __attribute__((used)) static __device__ __noinline__ void declared() {
    asm volatile("// faultline.array %0, %1, %2;" ::"n"(Declaration), "n"(Bytes),
                 "n"(sizeof(Element)));
  }
};

// PTX has no name for a per-thread array, and no element type for any. So a declaration is followed
// by `(void)&array_note<...>::declared<...>;`, which adds no code, and instantiates a function.
template <class Array>
using array_note = with_elements<typename indexed<traits::bare<Array>>::element>;

// A report gives every index of `tile[i][j]`, so each check is given copies of the others. A copy
// is evaluated only if all its operands are of these types, since it can then have no effect.
template <class T>
inline constexpr bool is_plain_operand = !traits::is_class<T>;
template <class T>
inline constexpr bool is_plain_operand<volatile T> = false;
template <class... Operand>
inline constexpr bool are_plain = (is_plain_operand<traits::bare<Operand>> && ...);

template <class T, typename traits::only_if<traits::is_integer<T>>::type = 0>
FAULTLINE_RUN_WRAPPER long long coordinate(T i) noexcept {
  return static_cast<long long>(i);
}

template <class T, typename traits::only_if<!traits::is_integer<T>>::type = 0>
FAULTLINE_RUN_WRAPPER long long coordinate(const T&) noexcept {
  return unknown_coordinate;
}

// An accessor's sizes are in its value. No other operand is evaluated a second time.
template <class Root>
inline constexpr bool is_accessor = indexed<traits::bare<Root>>::is_accessor;

template <class Root>
struct root_pointer {
  const traits::bare<Root>* to = nullptr;
};

template <class Root, class Given>
FAULTLINE_RUN_WRAPPER root_pointer<Root> point_to([[maybe_unused]] const Given& root) noexcept {
  if constexpr (is_accessor<Root>) {
    return {__builtin_addressof(root)};
  } else {
    return {};
  }
}

// The subscript number `Dimension` of a chain that starts at a `Root`, and whose operand is an
// `Operand`. `Whole` is the type of the expression that the chain is part of. If that is an array
// or an accessor, the chain only forms an address, which correct code may do before its guard.
template <int Site, class Root, int Dimension, class Operand, class Whole, bool MayEndStruct>
struct subscript {
  using root = indexed<traits::bare<Root>>;
  using operand = indexed<traits::bare<Operand>>;
  using whole = indexed<traits::bare<Whole>>;

  // An array of one element at the end of a struct often stands for all the memory after it.
  static constexpr bool has_length = operand::length > (operand::is_array && MayEndStruct ? 1 : 0);
  static constexpr bool is_in_root = Dimension < root::rank && root::rank <= 8;
  static constexpr bool is_checked =
      (has_length || (root::is_accessor && is_in_root)) && !whole::is_array && !whole::is_accessor;

  template <class Index, typename traits::only_if<traits::is_integer<Index>>::type = 0,
            class... Other>
  static FAULTLINE_RUN_WRAPPER Index at(Index i, [[maybe_unused]] root_pointer<Root> accessor = {},
                                        [[maybe_unused]] Other... all) noexcept {
    if constexpr (is_checked && root::is_accessor && is_in_root) {
      if (accessor.to != nullptr && !is_below(i, accessor.to->size(Dimension)) && !is_ignored()) {
        fail(static_cast<long long>(i), accessor, all...);
      }
    } else if constexpr (is_checked) {
      constexpr bool is_short = operand::length < 1LL << 31;
      const bool is_inside =
          is_short ? is_below(i, static_cast<int>(operand::length)) : is_below(i, operand::length);
      if (!is_inside && !is_ignored()) fail(static_cast<long long>(i), accessor, all...);
    }
    return i;
  }

  template <class Index,
            typename traits::only_if<!traits::is_integer<traits::bare<Index>>>::type = 0,
            class... Other>
  static FAULTLINE_RUN_WRAPPER Index&& at(Index&& i, Other...) noexcept {
    return static_cast<Index&&>(i);
  }

 private:
  template <class Index, class Size>
  static FAULTLINE_RUN_WRAPPER bool is_below(Index i, Size size) {
    if constexpr (sizeof(Index) > 4 || sizeof(Size) > 4) {
      return static_cast<unsigned long long>(i) < static_cast<unsigned long long>(size);
    } else {
      return static_cast<unsigned>(i) < static_cast<unsigned>(size);
    }
  }

  template <class Shape, int D, class... Other>
  static FAULTLINE_RUN_INLINE void record_dimensions(long long i, root_pointer<Root> accessor,
                                                     long long given = unknown_coordinate,
                                                     Other... later) {
    using out = with_elements<typename root::element>;
    out::template record<D>(D == Dimension ? i : given);
    if constexpr (root::is_accessor) {
      out::template record<root::rank + D>(accessor.to->size(D));
      out::template record<2 * root::rank + D>(accessor.to->stride(D));
    } else {
      out::template record<root::rank + D>(Shape::length);
    }
    if constexpr (D + 1 < root::rank)
      record_dimensions<typename Shape::row, D + 1>(i, accessor, later...);
  }

  template <class... Other>
  [[noreturn]] static FAULTLINE_RUN_INLINE void fail_in_kernel(
      long long i, [[maybe_unused]] root_pointer<Root> accessor, [[maybe_unused]] Other... all) {
    if constexpr (is_in_root) {
      record_dimensions<root, 0>(i, accessor, all...);
      with_elements<typename root::element>::template fail<Site, Dimension, root::rank,
                                                           root::is_accessor>();
    } else {
      using out = with_elements<traits::bare<decltype(traits::any<Operand&>()[0])>>;
      out::template record<0>(i);
      out::template record<1>(operand::length);
      out::template fail<Site, /*Dimension=*/-1, 1, false>();
    }
  }

  template <class... Given>
  [[noreturn]] static __host__ FAULTLINE_RUN_INLINE void fail(Given... given) {
    fail_in_kernel(given...);
  }
};

}  // namespace faultline_run
