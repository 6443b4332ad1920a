// Where the device and the host part ways: naming a binding, and delivering a fault.
#pragma once

#include <faultline/detail/finding.hpp>

#if FAULTLINE_ANY_CHECK && !defined(__CUDACC_RTC__)
#include <faultline/detail/host/process.hpp>
#endif

#if FAULTLINE_ANY_CHECK && defined(__CUDACC__)
#include <faultline/detail/device/writer.cuh>
#ifndef __CUDACC_RTC__
#include <faultline/detail/device/connect.cuh>
#endif
#endif

namespace faultline::detail {

template <class T>
inline constexpr size_t size_of = sizeof(stl::conditional_t<stl::is_void_v<T>, char, T>);

template <class T>
inline constexpr size_t align_of = alignof(stl::conditional_t<stl::is_void_v<T>, char, T>);

// A text that spells T somewhere. The host cuts the name out.
template <class T>
FAULTLINE_INLINE const char* spell() {
#ifdef _MSC_VER
  return "";
#else
  return __PRETTY_FUNCTION__;
#endif
}

FAULTLINE_INLINE memory_space space_of([[maybe_unused]] const void* p) {
#ifdef __CUDA_ARCH__
  if (p == nullptr) return memory_space::global;
  if (__isShared(p)) return memory_space::shared;
  return __isLocal(p) ? memory_space::local : memory_space::global;
#else
  return memory_space::host;
#endif
}

inline namespace FAULTLINE_MODE {

template <class T>
FAULTLINE_INLINE origin bound_origin([[maybe_unused]] name_text name, [[maybe_unused]] site where) {
#if !FAULTLINE_ANY_CHECK
  return {};
#elif defined(__CUDA_ARCH__)
  return {name.text, where.file, spell<stl::remove_cv_t<T>>(), where.line, size_of<T>};
#else
  const int binding = process().bind(name, where, spell<stl::remove_cv_t<T>>());
  return {nullptr, nullptr, nullptr, binding, size_of<T>};
#endif
}

// For a pointer into an fl::array. It is made at every use, so the host's table is left out.
template <class T>
FAULTLINE_INLINE origin array_origin() {
  return {nullptr, nullptr, on_device ? spell<stl::remove_cv_t<T>>() : nullptr, 0, size_of<T>};
}

// The same binding, now counted in elements of T.
template <class T>
FAULTLINE_INLINE origin retyped(origin from) {
#ifdef __CUDA_ARCH__
  from.type = spell<stl::remove_cv_t<T>>();
#elif FAULTLINE_ANY_CHECK
  from.line = process().bindings.retype(host_binding(from), spell<stl::remove_cv_t<T>>());
#endif
  from.element_size = size_of<T>;
  return from;
}

// `text` is an operation, or the source of an assertion.
[[noreturn, maybe_unused]] static FAULTLINE_INLINE void deliver(
    [[maybe_unused]] const site& where, [[maybe_unused]] const origin& from,
    [[maybe_unused]] const finding& found, [[maybe_unused]] const char* text = nullptr) {
#if !FAULTLINE_ANY_CHECK && defined(_MSC_VER)
  __assume(0);
#elif !FAULTLINE_ANY_CHECK
  __builtin_unreachable();  // Only discarded branches name this.
#elif defined(__CUDA_ARCH__)
  stop_thread(where, from, found, text);
#else
  process().throw_fault(where, from, found, text);
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
