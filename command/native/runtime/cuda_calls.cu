// Fills the table of cuda_calls.hpp, and brings the kernel that writes the launch log. It is
// compiled once for each toolkit and set of targets, and merged into every CUDA file's object.
#include <faultline/detail/launch/cuda_calls.cuh>

#include "cuda_calls.hpp"

namespace faultline_run {

namespace fl = faultline::detail;

// CUDA declares these only in the header of the stubs that nvcc writes.
void register_function(void** fatbin, const void* handle, const char* device_name,
                       const char* symbol, int thread_limit, void*, void*, void*, void*,
                       int*) __asm__("__cudaRegisterFunction");
void register_var(void** fatbin, void* handle, const char* device_name, const char* symbol,
                  int is_extern, size_t bytes, int is_constant, int) __asm__("__cudaRegisterVar");

// These are static, since nvcc exports what is in an unnamed namespace, and every object has them.

static void register_kernel(void** fatbin, const void* handle, const char* symbol) {
  register_function(fatbin, handle, symbol, symbol, -1, nullptr, nullptr, nullptr, nullptr,
                    nullptr);
}

static void register_variable(void** fatbin, void* handle, const char* symbol, size_t bytes) {
  register_var(fatbin, handle, symbol, symbol, 0, bytes, 0, 0);
}

static const char* set_variable(const void* handle, const void* value, size_t bytes) {
  return fl::call_without_side_effects([&] {
    const cudaError_t status = fl::on_private_stream([&](cudaStream_t stream) {
      return cudaMemcpyToSymbolAsync(handle, value, bytes, 0, cudaMemcpyHostToDevice, stream);
    });
    return fl::means_no_usable_code(status) ? cudaSuccess : status;
  });
}

// The program sets a kernel's attributes through its address, in any file and at any time.
static cudaError_t copy_attributes(const cudaFuncAttributes& wanted,
                                   const cudaFuncAttributes& present, const void* copy) {
  using field = int cudaFuncAttributes::*;
  constexpr std::pair<field, cudaFuncAttribute> settable[] = {
      {&cudaFuncAttributes::maxDynamicSharedSizeBytes, cudaFuncAttributeMaxDynamicSharedMemorySize},
      {&cudaFuncAttributes::preferredShmemCarveout, cudaFuncAttributePreferredSharedMemoryCarveout},
      {&cudaFuncAttributes::nonPortableClusterSizeAllowed,
       cudaFuncAttributeNonPortableClusterSizeAllowed},
      {&cudaFuncAttributes::requiredClusterWidth, cudaFuncAttributeRequiredClusterWidth},
      {&cudaFuncAttributes::requiredClusterHeight, cudaFuncAttributeRequiredClusterHeight},
      {&cudaFuncAttributes::requiredClusterDepth, cudaFuncAttributeRequiredClusterDepth},
  };
  for (const auto& [member, attribute] : settable) {
    if (wanted.*member == present.*member) continue;
    const cudaError_t status = cudaFuncSetAttribute(copy, attribute, wanted.*member);
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

// Whether all the blocks of a launch can be resident at once.
static cudaError_t fits_at_once(const copy_request& request, int threads, bool& answer) {
  int device = 0;
  int multiprocessors = 0;
  int blocks = 0;
  cudaError_t status = cudaGetDevice(&device);
  if (status == cudaSuccess) {
    status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  }
  if (status == cudaSuccess) {
    status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, request.copy, threads,
                                                           request.geometry.shared_bytes);
  }
  const unsigned* const grid = request.geometry.grid;
  answer = 1.0 * grid[0] * grid[1] * grid[2] <= 1.0 * blocks * multiprocessors;
  return status;
}

static const char* prepare_copy(const copy_request& request) {
  const unsigned* const block = request.geometry.block;
  const auto threads = static_cast<int>(block[0] * block[1] * block[2]);
  cudaFuncAttributes wanted{};
  cudaFuncAttributes present{};
  bool is_resident = true;
  const char* const failure = fl::call_without_side_effects([&] {
    cudaError_t status = cudaFuncGetAttributes(&wanted, request.kernel);
    if (status == cudaSuccess) status = cudaFuncGetAttributes(&present, request.copy);
    if (status == cudaSuccess) status = copy_attributes(wanted, present, request.copy);
    if (status != cudaSuccess || !request.is_cooperative) return status;
    return fits_at_once(request, threads, is_resident);
  });
  constexpr int first_checked_target = 70;
  if (failure != nullptr) {
    const bool is_too_old = wanted.ptxVersion != 0 && wanted.ptxVersion < first_checked_target;
    return is_too_old ? "this GPU runs its code for a target before sm_70" : failure;
  }
  if (threads > present.maxThreadsPerBlock)
    return "with checks, it needs too many registers for this block";
  if (!is_resident) return too_few_blocks;
  if (request.sets_registers && present.numRegs != wanted.numRegs) return other_registers;
  return nullptr;
}

static bool is_capturing(void* stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  fl::call_without_side_effects(
      [&] { return cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &capture); });
  return capture != cudaStreamCaptureStatusNone;
}

static bool can_log() {
  cudaFuncAttributes unused{};
  cudaError_t status = cudaSuccess;
  fl::call_without_side_effects([&] {
    return status = cudaFuncGetAttributes(&unused, fl::launch_calls_of_this_file().log_kernel);
  });
  return !fl::means_no_usable_code(status) && status != cudaErrorInvalidDeviceFunction;
}

const cuda_calls& runtime::cuda_calls_of_this_library() {
  static const cuda_calls calls{{fl::create_context, fl::current_device, fl::is_pinned,
                                 fl::open_channel, nullptr, fl::wait_for_device},
                                fl::launch_calls_of_this_file(),
                                register_kernel,
                                register_variable,
                                set_variable,
                                prepare_copy,
                                is_capturing,
                                can_log};
  return calls;
}

}  // namespace faultline_run
