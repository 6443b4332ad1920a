// Finds PyTorch's version, and refuses one that is too old.
#pragma once

#if __has_include(<torch/headeronly/version.h>)  // The one that a stable ABI build may include.
#include <torch/headeronly/version.h>
#elif __has_include(<torch/csrc/api/include/torch/version.h>)
#include <torch/csrc/api/include/torch/version.h>
#endif

#include <faultline/detail/core/compiler.hpp>

// These errors are static_asserts, because #error could not show the version.
#ifdef TORCH_VERSION_MAJOR
#define FAULTLINE_DETAIL_TORCH_AT_LEAST(major, minor) \
  (TORCH_VERSION_MAJOR * 1000 + TORCH_VERSION_MINOR >= (major) * 1000 + (minor))
#define FAULTLINE_DETAIL_TORCH_VERSION \
  FAULTLINE_DETAIL_QUOTE(TORCH_VERSION_MAJOR) "." FAULTLINE_DETAIL_QUOTE(TORCH_VERSION_MINOR)
static_assert(FAULTLINE_DETAIL_TORCH_AT_LEAST(2, 4),
              "faultline: fl::from_torch needs PyTorch 2.4 or later, and these headers are "
              "from " FAULTLINE_DETAIL_TORCH_VERSION
              ". Upgrade PyTorch, or include <faultline/faultline.hpp> instead and give "
              "data_ptr() to fl::bind.");
#else
#define FAULTLINE_DETAIL_TORCH_AT_LEAST(major, minor) 0
static_assert(false,
              "faultline: fl::from_torch needs PyTorch 2.4 or later, and no such headers were "
              "found. Add the folders of torch.utils.cpp_extension.include_paths() to the include "
              "path, or upgrade PyTorch.");
#endif
