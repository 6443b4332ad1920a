// Recognises the source files of NVIDIA's template libraries by their paths.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// Up to eight characters as one number, with the last in the lowest byte.
template <size_t Size>
FAULTLINE_INLINE constexpr uint64_t packed_text(const char (&text)[Size]) {
  uint64_t packed = 0;
  for (size_t i = 0; i + 1 < Size; ++i) packed = packed << 8 | static_cast<unsigned char>(text[i]);
  return packed;
}

// Whether a path has /cub/, /thrust/, cuda/std/ or include/cute/ in it. Always false on the host.
// C++17 cannot force a default argument to be evaluated at compile time, so the loop is unrolled,
// which lets the optimiser reduce it to a constant.
FAULTLINE_INLINE constexpr bool is_library_file([[maybe_unused]] const char* path) {
#ifdef __CUDA_ARCH__
  constexpr uint64_t cub = packed_text("/cub/");
  constexpr uint64_t thrust = packed_text("/thrust/");
  constexpr uint64_t libcudacxx = packed_text("uda/std/");
  constexpr uint64_t cute = packed_text("de/cute/");
  uint64_t last_eight = 0;
#pragma unroll
  for (int i = 0; i < 256; ++i) {
    if (path[i] == '\0') break;
    last_eight = last_eight << 8 | static_cast<unsigned char>(path[i]);
    const uint64_t last_five = last_eight & 0xff'ffff'ffff;
    if (last_five == cub || last_eight == thrust || last_eight == libcudacxx || last_eight == cute)
      return true;
  }
#endif
  return false;
}

}  // namespace faultline::detail
