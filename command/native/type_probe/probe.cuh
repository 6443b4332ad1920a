// Lets the compiler tell `faultline check` the type of an expression. Each probe draws one warning
// for each type that it meets, and check/probes.py reads the warning's template arguments.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace faultline_check {

// In the order of Form in check/probes.py.
enum form { other, raw_pointer, c_array, array_of_arrays, checked, unchecked_mdspan, holds };

// Faultline's types are recognised by their members, since an alias hides a type's printed name.
template <class T>
auto form_of_class(T* view, int)
    -> decltype(indexer_of(*view), std::integral_constant<int, checked>{});
template <class T>
auto form_of_class(T* p, int) -> decltype(T::state_in(*p), std::integral_constant<int, checked>{});
template <class T>
auto form_of_class(T*, int) -> std::integral_constant<
    int, std::is_pointer_v<typename T::data_handle_type> ? unchecked_mdspan : checked>;
std::integral_constant<int, other> form_of_class(const void*, long);

template <class T>
__host__ __device__ constexpr int form_of() {
  if constexpr (std::is_class_v<T>) {
    return decltype(form_of_class(static_cast<T*>(nullptr), 0))::value;
  } else if constexpr (std::is_array_v<T>) {
    return std::rank_v<T> > 1 ? array_of_arrays : c_array;
  } else {
    return std::is_pointer_v<T> ? raw_pointer : other;
  }
}

template <class T>
struct without_restrict {
  using type = T;
};
template <class T>
struct without_restrict<T* __restrict__> {
  using type = T*;
};
template <class T>
using plain = typename without_restrict<std::remove_cv_t<std::remove_reference_t<T>>>::type;

// 0 for void, for an incomplete type, and for an array of unknown length.
template <class T, class = void>
constexpr std::size_t bytes_of = 0;
template <class T>
constexpr std::size_t
    bytes_of<T, std::enable_if_t<!std::is_void_v<T> && !std::is_function_v<T> && (sizeof(T) > 0)>> =
        sizeof(T);

template <int Site, int Form, std::size_t Bytes, std::size_t Length, std::size_t SeenBytes,
          class Operand>
[[deprecated("faultline probe")]] __host__ __device__ constexpr void probe_warning() {}

// `Seen` is the type that the operand is read as: a pointer, a reference, or void for neither.
template <int Site, class Expression, class Seen>
__host__ __device__ constexpr void probe() {
  using T = plain<Expression>;
  using Object = std::conditional_t<std::is_reference_v<Seen>, T, std::remove_pointer_t<T>>;
  using SeenObject = std::conditional_t<std::is_reference_v<Seen>, std::remove_reference_t<Seen>,
                                        std::remove_pointer_t<plain<Seen>>>;
  constexpr bool is_seen = std::is_reference_v<Seen> || std::is_pointer_v<plain<Seen>>;
  probe_warning<Site, form_of<T>(), bytes_of<Object>, std::extent_v<T>,
                (is_seen ? bytes_of<SeenObject> : 0), T>();
}

// Says whether a condition holds.
template <int Site, bool Condition>
__host__ __device__ constexpr void probe_condition() {
  probe_warning<Site, Condition ? holds : other, 0, 0, 0, void>();
}

template <class T>
struct is {
  using type = T;
};
template <class T>
auto released_class(T* p, int) -> decltype(T::state_in(*p), is<typename T::pointer>{});
template <class T>
auto released_class(T* i, int) -> decltype(i->where.line, is<decltype(T::value)>{});
template <class T>
is<T> released_class(T*, long);

// in_release<T> is what T is in a release build, where an fl::ptr and an fl::i32 are built-in
// types.
template <class T>
struct released : decltype(released_class(static_cast<std::add_pointer_t<T>>(nullptr), 0)){};
template <class T>
using in_release = typename released<T>::type;
template <class T>
struct released<const T> {
  using type = const in_release<T>;
};
template <class T>
struct released<T&> {
  using type = in_release<T>&;
};
template <class T>
struct released<T&&> {
  using type = in_release<T>&&;
};

template <class T>
constexpr bool is_checked_built_in = !std::is_same_v<in_release<plain<T>>, plain<T>>;
template <class T>
constexpr bool is_checked_pointer =
    is_checked_built_in<T> && std::is_pointer_v<in_release<plain<T>>>;
template <class T>
constexpr bool is_checked_integer = is_checked_built_in<T> && !is_checked_pointer<T>;

template <class T, class = void>
constexpr bool is_view = false;
template <class T>
constexpr bool is_view<T, std::void_t<typename T::faultline_view>> = true;
template <class T, class = void>
constexpr bool is_row = false;
template <class T>
constexpr bool is_row<T, std::void_t<decltype(std::declval<T>().data_with_place())>> = true;
template <class T>
constexpr bool grows_when_checked = is_checked_built_in<T> || is_view<plain<T>>;

template <class T>
constexpr bool is_int = std::is_same_v<plain<T>, int>;
template <class T>
constexpr bool is_unsigned = std::is_same_v<plain<T>, unsigned>;

}  // namespace faultline_check
