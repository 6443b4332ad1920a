// The types of CUDA's launch functions, spelled out for files that have no CUDA header.
#pragma once

#include <cstddef>

namespace faultline_run {

struct sizes {  // dim3
  unsigned x;
  unsigned y;
  unsigned z;
};

struct launch_attribute {  // cudaLaunchAttribute
  static constexpr int cooperative = 2;
  static constexpr int cluster = 4;

  int id;
  alignas(8) int value[16];
};

struct launch_config {  // cudaLaunchConfig_t
  sizes grid;
  sizes block;
  std::size_t shared_bytes;
  void* stream;
  const launch_attribute* attributes;
  unsigned attribute_count;
};

// With --default-stream per-thread, a call's name ends in _ptsz, and the null stream is this one.
inline void* const per_thread_stream = reinterpret_cast<void*>(2);

}  // namespace faultline_run
