// What tests expect of a checked launch.
#pragma once

#include "support/device.hpp"

// The launches that `body` makes must have no fault.
template <class Body>
void passes(Body body) {
  const std::vector<fl::fault> faults = faults_of(body);
  if (!faults.empty()) FAIL(faults.front());
}

// A fault of a launch itself lies on the line of that launch.
inline fl::fault at_launch(fl::fault f) {
  INFO(f);
  CHECK(contains(source_of(f), "fl::launch("));
  CHECK(f.launched_at == f.file + ':' + std::to_string(f.line));
  CHECK(!f.kernel.empty());
  return f;
}

// The record of the launch that `body` is refused. It leaves no CUDA error.
template <class Body>
fl::fault refused(Body body) {
  const fl::fault f = at_launch(thrown_by(body));
  CHECK(cudaGetLastError() == cudaSuccess);
  return f;
}

// The record of the one output that the launches of `body` leave unwritten.
template <class Body>
fl::fault unwritten(Body body) {
  const fl::fault f = at_launch(fault_of(body));
  CHECK(f.kind == kind::unwritten);
  return f;
}
