// The parameter type of a pointer's or a view's name.
#pragma once

#include <faultline/detail/core/compiler.hpp>

#ifndef __CUDACC_RTC__
#include <string>
#include <string_view>
#endif

namespace faultline::detail {

// A name as a C string, a std::string or a std::string_view. In a kernel the text must outlive the
// launch, as a literal does. On the host it is copied.
struct name_argument {
  const char* text = nullptr;
  size_t max_length = ~size_t{0};  // The name ends here, or at an earlier null character.

  name_argument() = default;
  FAULTLINE_INLINE constexpr name_argument(const char* name) : text(name) {}
#ifndef __CUDACC_RTC__
  name_argument(std::string_view name) : text(name.data()), max_length(name.size()) {}
  name_argument(const std::string& name) : text(name.data()), max_length(name.size()) {}
#endif
};

}  // namespace faultline::detail
