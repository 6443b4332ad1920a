// The entry points that nvcc's generated code calls to register and launch kernels.
#include <cstdio>
#include <utility>

#include "machine/scheduler.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

struct configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

// A stack, because evaluating a kernel's arguments may launch another.
struct configuration_stack {
  configuration entries[16];
  std::size_t size = 0;
};

configuration_stack& configurations() {
  thread_local configuration_stack stack;
  return stack;
}

program& program_of(void** handle) { return *reinterpret_cast<program*>(handle); }

triple sides_of(dim3 size) { return {size.x, size.y, size.z}; }

bool within(dim3 size, const u32 (&most)[3]) {
  return size.x - 1 < most[0] && size.y - 1 < most[1] && size.z - 1 < most[2];
}

bool accepts_block(const ptx::function& entry, dim3 size) {
  if (entry.required_block.empty()) return sides_of(size).volume() <= entry.max_threads;
  return entry.required_block == std::vector<u64>{size.x, size.y, size.z};
}

cudaError_t error_for(fault_kind kind) {
  switch (kind) {
    case fault_kind::illegal_address: return cudaErrorIllegalAddress;
    case fault_kind::misaligned: return cudaErrorMisalignedAddress;
    case fault_kind::wrong_space: return cudaErrorInvalidAddressSpace;
    case fault_kind::bad_call: return cudaErrorInvalidPc;
    case fault_kind::assertion: return cudaErrorAssert;
    default: return cudaErrorLaunchFailure;
  }
}

// A launch with its own copy of the arguments, which a graph replays unchanged.
struct kernel_work {
  const void* stub;
  configuration shape;
  std::vector<std::string> arguments;

  cudaError_t operator()(runtime& state) const {
    const auto found = state.kernels.find(stub);
    if (found == state.kernels.end()) stop("a graph launches a kernel whose library was unloaded");
    module& owner = state.load(*found->second.owner);
    const outcome result = state.current().idle.run(
        {owner.prepare(found->second.name), &owner, &state.memory, current_device(),
         sides_of(shape.grid), sides_of(shape.block), shape.shared_bytes, &arguments,
         std::exchange(state.kill_after, never)},
        state.memory, state.random);
    state.last_launch_instructions = result.instructions;
    state.last_launch_system_fences = result.system_fences;
    state.current().clock += result.nanoseconds;
    if (environment().counts) {
      std::fprintf(stderr, "cuda emulator: %s executed %s instructions\n",
                   std::string(found->second.name).c_str(),
                   std::to_string(result.instructions).c_str());
    }
    return result.first_fault ? error_for(*result.first_fault) : cudaSuccess;
  }
};

cudaError_t launch_kernel(runtime& state, const void* stub, const configuration& shape,
                          void** arguments) {
  const auto found = state.kernels.find(stub);
  if (found == state.kernels.end()) return cudaErrorInvalidDeviceFunction;
  const u64 threads = sides_of(shape.block).volume();
  if (!within(shape.grid, limits::grid_size) || !within(shape.block, limits::block_size) ||
      threads > limits::block_threads) {
    return cudaErrorInvalidConfiguration;
  }
  const symbol& name = found->second;
  const kernel code = state.load(*name.owner).prepare(name.name);
  if (code.entry->source->needs_cluster || !code.entry->source->required_cluster.empty()) {
    throw unsupported{join({"unsupported launch of ", name.name, ", which has __cluster_dims__"})};
  }
  if (!accepts_block(*code.entry->source, shape.block) ||
      (!arguments && !code.entry->parameters.empty()) ||
      shape.shared_bytes > dynamic_shared_limit(state.current(), name, code)) {
    return cudaErrorInvalidValue;
  }
  if (threads > threads_that_registers_allow(name)) return cudaErrorLaunchOutOfResources;
  kernel_work launched{stub, shape, {}};
  for (const frame_variable& formal : code.entry->parameters) {
    launched.arguments.emplace_back(static_cast<const char*>(*arguments++), formal.bytes);
  }
  state.last_launch_instructions = state.last_launch_system_fences = 0;
  task submitted{cudaGraphNodeTypeKernel, std::move(launched)};
  submitted.kernel_stub = stub;
  return submit(state, shape.stream, std::move(submitted));
}

// The attributes that are accepted only allow or advise something, so none needs any action.
void require_supported(const cudaLaunchAttribute& attribute) {
  switch (attribute.id) {
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeProgrammaticStreamSerialization: return;
    case cudaLaunchAttributeCooperative:
      if (attribute.val.cooperative == 0) return;
      throw unsupported{"unsupported cooperative launch in cudaLaunchKernelEx"};
    case cudaLaunchAttributeClusterDimension: {
      const auto& size = attribute.val.clusterDim;
      const u64 blocks = triple{size.x, size.y, size.z}.volume();
      if (blocks == 1) return;
      throw unsupported{join({"unsupported cluster of ", decimal(blocks),
                              " blocks in cudaLaunchKernelEx, expected 1"})};
    }
    default:
      throw unsupported{
          join({"unknown attribute ", decimal(attribute.id), " in cudaLaunchKernelEx"})};
  }
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* fatbin) {
  const locked_runtime state;
  program& unit = state->programs.emplace_back();
  unit.fatbin = fatbin;
  return reinterpret_cast<void**>(&unit);
}

void __cudaRegisterFatBinaryEnd(void**) {}

// Leaves the clearing up to the next call, so that exit() need not wait for a running kernel.
void __cudaUnregisterFatBinary(void** handle) { unregister(program_of(handle)); }

// A template's stub is shared by the translation units that use it. The first of them owns it.
void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  const locked_runtime state;
  state->kernels.emplace(stub, symbol{&program_of(handle), name});
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, std::size_t, int,
                       int) {
  const locked_runtime state;
  state->variables.emplace(shadow, symbol{&program_of(handle), name});
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  configuration_stack& stack = configurations();
  if (stack.size == std::size(stack.entries)) stop("launches are nested too deeply");
  stack.entries[stack.size++] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       void* stream) {
  configuration_stack& stack = configurations();
  if (stack.size == 0) return last_error() = cudaErrorMissingConfiguration;
  const configuration& top = stack.entries[--stack.size];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return launch_kernel(state, stub, {grid, block, shared_bytes, stream}, arguments);
  });
}

// CUDA 13 launches through a handle, for which the stub's address serves.
cudaError_t __cudaGetKernel(const void** handle, const void* stub) { return answer(handle, stub); }

cudaError_t __cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub,
                                void** arguments) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!config || (config->numAttrs != 0 && !config->attrs)) return cudaErrorInvalidValue;
    for (unsigned k = 0; k < config->numAttrs; ++k) require_supported(config->attrs[k]);
    return launch_kernel(
        state, stub, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream},
        arguments);
  });
}

// The functions that control.hpp looks for.
void cudaEmulatorSetSeed(u64 seed) { locked_runtime()->random = random_source(seed); }

void cudaEmulatorKillAfter(u64 instructions) { locked_runtime()->kill_after = instructions; }

u64 cudaEmulatorLastLaunchInstructions() { return locked_runtime()->last_launch_instructions; }

u64 cudaEmulatorLastLaunchSystemFences() { return locked_runtime()->last_launch_system_fences; }

}  // extern "C"
