// The entry points that describe and configure a kernel, and work out its occupancy on an H100.
#include <algorithm>

#include "machine/thread.hpp"
#include "runtime/state.hpp"

namespace emulator {
namespace {

// Without machine code, a kernel is given the most that never limits occupancy.
u32 registers_per_thread(const symbol& name) {
  const auto& counts = name.owner->code.register_counts;
  if (const auto found = counts.find(name.name); found != counts.end()) return found->second;
  return limits::multiprocessor_registers / limits::multiprocessor_threads;
}

// The threads that a multiprocessor has room for. A warp takes its registers from one of four
// partitions, in units of 256.
u64 resident_threads(u64 registers) {
  constexpr u64 partitions = 4;
  constexpr u64 unit = 256;
  const u64 warp_registers = std::max(unit, round_up(registers * warp_size, unit));
  const u64 warps = limits::multiprocessor_registers / partitions / warp_registers * partitions;
  return std::min<u64>(warps * warp_size, limits::multiprocessor_threads);
}

}  // namespace

u64 threads_that_registers_allow(const symbol& name) {
  return std::min<u64>(resident_threads(registers_per_thread(name)), limits::block_threads);
}

u64 dynamic_shared_limit(context& device, const symbol& name, const kernel& code) {
  const u64 used = code.static_shared_bytes();
  const u64 unused = used < limits::shared_bytes ? limits::shared_bytes - used : 0;
  return device.options[&name].dynamic_shared_limit.value_or(unused);
}

}  // namespace emulator

using namespace emulator;

namespace {

// A multiprocessor gives out its shared memory in pieces of this size.
constexpr u64 shared_unit = 128;

// Calls use(attributes, options) for a kernel on the current device.
template <class Use>
cudaError_t with_kernel(const void* stub, Use use) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const auto found = state.kernels.find(stub);
    if (found == state.kernels.end()) return cudaErrorInvalidDeviceFunction;
    const symbol& name = found->second;
    module& owner = state.load(*name.owner);
    const kernel code = owner.prepare(name.name);
    kernel_options& options = state.current().options[&name];

    cudaFuncAttributes a{};
    a.sharedSizeBytes = code.static_shared_bytes();
    for (const auto& [variable_name, declared] : owner.source().variables) {
      if (declared.home == space::constant) a.constSizeBytes += declared.bytes;
    }
    a.maxThreadsPerBlock = static_cast<int>(
        std::min(code.entry->source->max_threads, threads_that_registers_allow(name)));
    a.numRegs = static_cast<int>(registers_per_thread(name));
    a.ptxVersion = owner.source().architecture;
    a.binaryVersion = static_cast<int>(environment().architecture);
    a.maxDynamicSharedSizeBytes =
        static_cast<int>(dynamic_shared_limit(state.current(), name, code));
    a.preferredShmemCarveout = options.carveout;
    a.clusterDimMustBeSet = code.entry->source->needs_cluster ? 1 : 0;
    if (const std::vector<u64>& cluster = code.entry->source->required_cluster; !cluster.empty()) {
      a.requiredClusterWidth = static_cast<int>(cluster[0]);
      a.requiredClusterHeight = static_cast<int>(cluster[1]);
      a.requiredClusterDepth = static_cast<int>(cluster[2]);
    }
    return use(a, options);
  });
}

u64 blocks_per_multiprocessor(const cudaFuncAttributes& a, int threads, u64 dynamic_bytes) {
  if (threads > a.maxThreadsPerBlock ||
      dynamic_bytes > static_cast<u64>(a.maxDynamicSharedSizeBytes))
    return 0;
  const u64 shared = a.sharedSizeBytes + dynamic_bytes + limits::reserved_shared_bytes;
  return std::min({u64{limits::multiprocessor_blocks},
                   resident_threads(a.numRegs) / round_up(threads, warp_size),
                   limits::multiprocessor_shared_bytes / round_up(shared, shared_unit)});
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* result, const void* stub) {
  return with_kernel(
      stub, [&](const cudaFuncAttributes& a, kernel_options&) { return answer(result, a); });
}

// The name lasts as long as the kernel's file or module is loaded.
cudaError_t cudaFuncGetName(const char** name, const void* stub) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const auto found = state.kernels.find(stub);
    if (found == state.kernels.end()) return cudaErrorInvalidDeviceFunction;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a whole C string.
    return answer(name, found->second.name.data());
  });
}

// The address of a kernel's stub also serves as its handle in the driver API.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* stub) {
  return with_kernel(stub, [&](const cudaFuncAttributes&, kernel_options&) {
    return answer(handle, static_cast<cudaFunction_t>(const_cast<void*>(stub)));
  });
}

// Where a parameter lies in a buffer of all the arguments, each at its own alignment.
cudaError_t cudaFuncGetParamInfo(const void* stub, std::size_t index, std::size_t* offset,
                                 std::size_t* bytes) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const auto found = state.kernels.find(stub);
    if (found == state.kernels.end()) return cudaErrorInvalidDeviceFunction;
    const kernel code = state.load(*found->second.owner).prepare(found->second.name);
    const std::vector<ptx::variable>& formals = code.entry->source->parameters;
    if (index >= formals.size()) return cudaErrorInvalidValue;
    u64 end = 0;
    for (std::size_t k = 0; k <= index; ++k)
      end = round_up(end, formals[k].alignment) + formals[k].bytes;
    if (bytes) *bytes = formals[index].bytes;
    return answer(offset, end - formals[index].bytes);
  });
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return with_kernel(stub, [&](const cudaFuncAttributes& a, kernel_options& options) {
    switch (attribute) {
      case cudaFuncAttributeMaxDynamicSharedMemorySize:
        if (value < 0 || a.sharedSizeBytes + value > limits::shared_bytes_opt_in) {
          return cudaErrorInvalidValue;
        }
        options.dynamic_shared_limit = value;
        return cudaSuccess;
      case cudaFuncAttributePreferredSharedMemoryCarveout:
        if (value < cudaSharedmemCarveoutDefault || value > cudaSharedmemCarveoutMaxShared) {
          return cudaErrorInvalidValue;
        }
        options.carveout = value;
        return cudaSuccess;
      default:
        throw unsupported{
            join({"unknown attribute ", decimal(attribute), " in cudaFuncSetAttribute"})};
    }
  });
}

// There is no cache to configure.
cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache) {
  return with_kernel(stub, [](const cudaFuncAttributes&, kernel_options&) { return cudaSuccess; });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub,
                                                          int threads, std::size_t dynamic_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      blocks, stub, threads, dynamic_bytes, cudaOccupancyDefault);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub,
                                                                   int threads,
                                                                   std::size_t dynamic_bytes,
                                                                   unsigned flags) {
  return with_kernel(stub, [&](const cudaFuncAttributes& a, kernel_options&) {
    if (threads <= 0 || flags > cudaOccupancyDisableCachingOverride) return cudaErrorInvalidValue;
    return answer(blocks, static_cast<int>(blocks_per_multiprocessor(a, threads, dynamic_bytes)));
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* stub,
                                                      int blocks, int threads) {
  return with_kernel(stub, [&](const cudaFuncAttributes& a, kernel_options&) {
    if (blocks <= 0 || threads <= 0 ||
        static_cast<u64>(blocks) > blocks_per_multiprocessor(a, threads, 0)) {
      return cudaErrorInvalidValue;
    }
    const u64 share = limits::multiprocessor_shared_bytes / blocks / shared_unit * shared_unit;
    const u64 spare = share - limits::reserved_shared_bytes - a.sharedSizeBytes;
    return answer(bytes, std::min<u64>(spare, a.maxDynamicSharedSizeBytes));
  });
}

}  // extern "C"
