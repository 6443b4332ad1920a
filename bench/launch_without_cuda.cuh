// A checked launch whose CUDA runtime calls are stubs, so that only Faultline's host work is timed.
// Its driver queries, one for the context and one for each buffer, are still real.
#pragma once

#include <faultline/faultline.hpp>

#if FAULTLINE_ANY_CHECK
namespace bench {

namespace detail = faultline::detail;

// Counts the kernels that the launches would have put on their stream.
inline thread_local long kernels_not_launched = 0;

struct stubs {
  static int inspect_kernel(const void* /*kernel*/, detail::kernel_facts& facts) {
    facts = {nullptr, "_ZN9attention6kernelILi64ELi128EEEvN9faultline3ptrIKfEES4_S4_NS2_IfEEi",
             1024,    32,
             0,       0};
    return 0;
  }

  static bool inspect_memory(const void* address, detail::memory_facts& facts) {
    facts = {detail::cuda_memory::device, 0, address};
    return true;
  }

  static bool start_kernel(const void*, const detail::launch_geometry&, void**) {
    return ++kernels_not_launched > 0;
  }
};

// As fl::launch, for a kernel with these parameters.
template <class... Parameter>
detail::launcher<Parameter...> launch(cudaStream_t stream) {
  return {nullptr,
          {132, 256, 0, stream, nullptr, 0},
          detail::site::here(),
          {stubs::inspect_kernel, stubs::inspect_memory, nullptr, nullptr, nullptr, nullptr,
           stubs::start_kernel, nullptr}};
}

}  // namespace bench
#endif
