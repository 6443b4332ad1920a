// Finds the instructions that receive 64 bits from another thread, and what that thread may have
// sent.
//
// A shuffle sends a value in two halves. Triton also changes a tensor's layout through shared
// memory, and a tensor of pointers is no exception: each thread stores its own, waits at a barrier,
// and loads others.
#pragma once

#include "body/function.hpp"

namespace faultline_run {

// By the position of the instruction that receives. No list is empty.
using exchanges = std::unordered_map<int, std::vector<value>>;

exchanges find_exchanges(const function& f, bool is_triton);

}  // namespace faultline_run
