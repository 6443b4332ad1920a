// The host's side of a ported launch, which gathers the bounds of its arguments.
#pragma once

#include <faultline/detail/fault/report_fault.hpp>
#include <tuple>
#include <utility>

#include "../runtime/launch_table.hpp"

namespace faultline_run {

template <class X>
const volatile void* as_data_pointer([[maybe_unused]] X&& x) {
  using Plain = std::decay_t<X>;
  if constexpr (!std::is_class_v<Plain> && std::is_convertible_v<Plain, const volatile void*>) {
    return x;
  } else {
    return nullptr;
  }
}

template <class X>
launch_argument passed(const X& x, const argument_source& source) {
  if constexpr (std::is_class_v<X> || std::is_union_v<X>) {
    return {source, nullptr, __builtin_addressof(x), sizeof(X)};
  } else {
    return {source, faultline_run::as_data_pointer(x), nullptr, 0};
  }
}

// It is static because each library may have a CUDA runtime of its own.
[[maybe_unused]] static bool is_cuda_memory(const void* pointer) {
  cudaPointerAttributes found{};
  faultline::detail::call_without_side_effects(
      [&] { return cudaPointerGetAttributes(&found, pointer); });
  return found.type != cudaMemoryTypeUnregistered;
}

[[maybe_unused]] static launch_table bounds_for(const source_name& kernel,
                                                std::initializer_list<launch_argument> arguments) {
#ifdef FAULTLINE_RUN_PORTED_BY_HAND
  // A struct may be a view, whose pointer has a bound of its own.
  return runtime::describe_launch(kernel, arguments, [](const void*) { return false; });
#else
  return runtime::describe_launch(kernel, arguments, is_cuda_memory);
#endif
}

// Gives a type to an argument that is written in braces.
template <size_t Position, class... Parameter>
std::tuple_element_t<Position, std::tuple<Parameter...>> parameter_at(void (*)(Parameter...));

// Whether a weak declaration found its definition in another file.
template <class Kernel>
bool is_linked(Kernel* kernel) {
  return kernel != nullptr;
}

}  // namespace faultline_run
