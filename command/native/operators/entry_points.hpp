// How the two halves of the library call each other. Only torch/ includes PyTorch's headers, so the
// two compile side by side.
#pragma once

#include "../runtime/call_log.hpp"

namespace faultline_run::operators {

// torch/operators.cpp defines these. `tensor` is an at::Tensor.
void watch_operators(call_log& given);
void note_bound_tensor(const void* tensor);

}  // namespace faultline_run::operators
