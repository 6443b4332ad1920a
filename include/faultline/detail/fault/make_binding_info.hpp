// Makes a binding_info, which a kernel and the host do differently.
#pragma once

#include <faultline/detail/core/name_argument.hpp>
#include <faultline/detail/fault/report_fault.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class T>
FAULTLINE_INLINE binding_info named_binding([[maybe_unused]] name_argument name,
                                            [[maybe_unused]] site where) {
#if !FAULTLINE_ANY_CHECK
  return {};
#elif defined(__CUDA_ARCH__)
  return {name.text, where.file, type_signature<T>(), where.line, 0};
#else
  return {nullptr, nullptr, nullptr, 0,
          runtime::register_binding(name, where, type_signature<T>())};
#endif
}

#ifndef __CUDACC_RTC__
// The same for data that is only for the host, which needs no fault channel.
template <class T>
binding_info named_host_binding([[maybe_unused]] name_argument name, [[maybe_unused]] site where) {
#if FAULTLINE_ANY_CHECK
  return {nullptr, nullptr, nullptr, 0,
          runtime::register_host_binding(name, where, type_signature<T>())};
#else
  return {};
#endif
}
#endif

// For an fl::array or a pointer into one, which is made at every use and so is kept out of the
// host's table. It may pass from the host to a kernel, so the host leaves its own literal out.
template <class T>
FAULTLINE_INLINE binding_info array_binding() {
  return {nullptr, nullptr, on_device ? type_signature<T>() : nullptr, 0, 0};
}

// For a report that is made at once, on the same side, and has only a type to give.
template <class T>
FAULTLINE_INLINE binding_info type_only_binding() {
  return {nullptr, nullptr, type_signature<T>(), 0, 0};
}

// The same binding, with elements of T.
template <class T>
FAULTLINE_INLINE binding_info retyped(binding_info binding) {
#ifdef __CUDA_ARCH__
  binding.type = type_signature<T>();
#elif FAULTLINE_ANY_CHECK
  binding.table_number = runtime::retype_binding(binding.table_number, type_signature<T>());
#endif
  return binding;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
