#pragma once

#include <malloc.h>

#include <faultline/faultline.hpp>

// Makes each of the library's host calls, and returns the bytes of heap that they keep.
inline std::size_t heap_kept_by_host_calls() {
  namespace fl = faultline;
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  int data[4] = {};
  const std::size_t before = in_use();
  fl::init();
  const fl::tensor<int, 2, fl::offset32> x(fl::bind(data, 4, "p"), {2, 2}, "x");
  fl::set_on_fault(fl::on_fault::exit_thread);
  fl::check(cudaSuccess);
  fl::clear_faults();
  return in_use() - before + x(1, 1);
}
