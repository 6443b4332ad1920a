// What Python knows of a Triton kernel and of its launches, which PTX does not keep.
//
// A Triton launch is not in the launch log, whose kernel only nvcc can build. It stays on the host,
// and a record has its key.
#pragma once

#include <faultline/detail/fault/launch_log.hpp>
#include <optional>
#include <string>
#include <vector>

#include "ranges.hpp"

namespace faultline_run {

struct triton_kernel_note {
  std::string name;
  std::string configuration;  // "BLOCK=64, num_warps=4, num_stages=3"
};

// The Python line that makes a launch. Its texts are never freed, and may be null.
struct triton_site {
  const char* file;
  std::int64_t line;
  const char* model_line;  // "file:line", if torch.compile has generated `file`.
  std::int64_t is_autotuning;
};

struct triton_launch {
  triton_site site{};
  // By parameter. Such a pointer is the tensor's own, so it needs no search for its origin.
  std::vector<std::optional<known_buffer>> tensors;
  bool may_reach_storage = false;  // Whether an access is allowed anywhere in a tensor's storage.
  bool is_captured = false;
};

// What a report says of a launch.
struct kept_triton_launch {
  triton_site site;
  std::int64_t blocks_of_a_program[3];  // A program is a cluster, if the launch has them.
  faultline::detail::launch_summary summary;
};

}  // namespace faultline_run
