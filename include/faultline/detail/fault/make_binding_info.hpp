// Makes a binding_info, which a kernel and the host do differently.
#pragma once

#include <faultline/detail/core/name_argument.hpp>
#include <faultline/detail/fault/report_fault.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class T>
FAULTLINE_INLINE binding_info named_binding([[maybe_unused]] const void* data,
                                            [[maybe_unused]] name_argument name,
                                            [[maybe_unused]] site where) {
#if !FAULTLINE_ANY_CHECK
  return {};
#elif defined(__CUDA_ARCH__)
  return {name.text, where.file, type_signature<T>(), where.line, 0};
#else
  return runtime::register_binding(data, name, where, type_signature<T>());
#endif
}

#ifndef __CUDACC_RTC__
// As named_binding, for data that only the host will use. It does not set up a channel.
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

// The binding of an fl::array, or of a pointer into one. It is made at every use, so it is kept out
// of the host's table. On the host it has no type, since it may be passed to a kernel, which could
// not read the host's string.
template <class T>
FAULTLINE_INLINE binding_info array_binding() {
  return {nullptr, nullptr, on_device ? type_signature<T>() : nullptr, 0, 0};
}

// A binding that has only a type. It must be reported on the side, host or device, that made it.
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
