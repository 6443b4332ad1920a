// NVIDIA's other libraries have no PTX for most kernels, and link a runtime of their own, so they
// cannot run. The call that starts each one says so.
#include "support.hpp"

#define CANNOT_RUN(library, first_call) \
  extern "C" void first_call() { emulator::stop(#first_call ": " library " cannot be emulated"); }

CANNOT_RUN("cuDNN", cudnnCreate)
CANNOT_RUN("cuFFT", cufftCreate)
CANNOT_RUN("cuRAND's host API", curandCreateGenerator)
CANNOT_RUN("cuSOLVER", cusolverDnCreate)
CANNOT_RUN("cuSPARSE", cusparseCreate)

// PyTorch has kernels of its own for all that it asks of cuDNN, but no variable that chooses them.
// This takes the place of the function that reads torch.backends.cudnn.enabled.
namespace at {

class Context {  // NOLINT(readability-identifier-naming): PyTorch chose the names.
 public:
  bool userEnabledCuDNN() const;
};

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the symbol must be PyTorch's.
bool Context::userEnabledCuDNN() const { return false; }

}  // namespace at
