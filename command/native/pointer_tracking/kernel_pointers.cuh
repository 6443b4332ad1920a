// Launches of a kernel that is known only by its address. Ported code pairs each kernel whose
// address it takes with its twin, and a launch looks the twin up. The address itself is unchanged.
#pragma once

#include "../runtime/watched_launch.cuh"
#include "launch.cuh"

namespace faultline_run {

// A reference is to one element, and needs no bound.
template <class Parameter>
static launch_argument passed_at([[maybe_unused]] void* argument, unsigned position) {
  const argument_source source{position, "", "", 0, nullptr};
  if constexpr (std::is_reference_v<Parameter>) {
    return faultline_run::passed(0, source);
  } else {
    return faultline_run::passed(*static_cast<Parameter*>(argument), source);
  }
}

template <class... Parameter, size_t... Position>
static launch_table describe_each(const source_name& site, [[maybe_unused]] void** arguments,
                                  std::index_sequence<Position...>) {
  return bounds_for(site, {passed_at<Parameter>(arguments[Position], Position)...});
}

template <class... Parameter>
static bool register_pair(void (*kernel)(Parameter...), void (*twin)(launch_table, Parameter...)) {
  const auto describe = [](const source_name& site, void** arguments) {
    return describe_each<Parameter...>(site, arguments, std::index_sequence_for<Parameter...>{});
  };
  runtime::register_checked_copy(
      reinterpret_cast<const void*>(kernel),
      {reinterpret_cast<const void*>(twin), sizeof...(Parameter), describe});
  return true;
}

template <auto Kernel, auto Twin>
static const bool is_paired = register_pair(Kernel, Twin);

// `&k` becomes `paired<&k, &k_faultline>()`, which is still a constant.
template <auto Kernel, auto Twin>
static constexpr auto paired() {
  [[maybe_unused]] const bool* const registered_at_start = &is_paired<Kernel, Twin>;
  return Kernel;
}

// The program sets a kernel's limits through its address, which is never the twin's.
[[maybe_unused]] static void copy_attributes(const void* kernel, const void* twin) {
  faultline::detail::call_without_side_effects([&] {
    cudaFuncAttributes wanted{};
    cudaFuncAttributes present{};
    static_cast<void>(cudaFuncGetAttributes(&wanted, kernel));
    cudaError_t status = cudaFuncGetAttributes(&present, twin);
    if (wanted.maxDynamicSharedSizeBytes > present.maxDynamicSharedSizeBytes) {
      status = cudaFuncSetAttribute(twin, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    wanted.maxDynamicSharedSizeBytes);
    }
    if (wanted.nonPortableClusterSizeAllowed > present.nonPortableClusterSizeAllowed) {
      status = cudaFuncSetAttribute(twin, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    }
    return status;
  });
}

// Calls `launch` with the twin, its arguments and its table, or else with the kernel, its own
// arguments and null.
template <class Launch>
static cudaError_t launch_twin_if_any(const source_name& site, const void* kernel, void** arguments,
                                      Launch launch) {
  const checked_copy twin = runtime::checked_copy_of(kernel);
  if (twin.address == nullptr) {
    runtime::prepare_launch_without_bounds(site);
    return launch(kernel, arguments, nullptr);
  }
  copy_attributes(kernel, twin.address);
  launch_table table = twin.describe(site, arguments);
  std::vector<void*> extended{&table};
  extended.insert(extended.end(), arguments, arguments + twin.parameter_count);
  return launch(twin.address, extended.data(), &table);
}

// The same for a launch that goes through no stub.
template <class Launch>
static cudaError_t launch_and_watch(const source_name& site, const void* kernel,
                                    const faultline::detail::launch_geometry& geometry,
                                    void** arguments, Launch launch) {
  return launch_twin_if_any(site, kernel, arguments,
                            [&](const void* chosen, void** given, const launch_table* table) {
                              const watched_launch watched(chosen, geometry, table, site);
                              return launch(chosen, given);
                            });
}

// These three stand in for CUDA's functions of the same names.

template <class Kernel>
static cudaError_t ported_cudaLaunchKernel(const source_name& site, Kernel* kernel, dim3 grid,
                                           dim3 block, void** arguments, size_t shared_bytes = 0,
                                           cudaStream_t stream = nullptr) {
  const auto geometry = faultline::detail::geometry_of(grid, block, shared_bytes, stream);
  return launch_and_watch(site, reinterpret_cast<const void*>(kernel), geometry, arguments,
                          [&](const void* chosen, void** given) {
                            return cudaLaunchKernel(chosen, grid, block, given, shared_bytes,
                                                    stream);
                          });
}

[[maybe_unused]] static cudaError_t ported_cudaLaunchKernelExC(const source_name& site,
                                                               const cudaLaunchConfig_t* config,
                                                               const void* kernel,
                                                               void** arguments) {
  if (config == nullptr) return cudaLaunchKernelExC(config, kernel, arguments);
  const auto geometry = faultline::detail::geometry_of(config->gridDim, config->blockDim,
                                                       config->dynamicSmemBytes, config->stream);
  return launch_and_watch(site, kernel, geometry, arguments, [&](const void* chosen, void** given) {
    return cudaLaunchKernelExC(config, chosen, given);
  });
}

template <class... Parameter, class... Argument>
static cudaError_t ported_cudaLaunchKernelEx(const source_name& site,
                                             const cudaLaunchConfig_t* config,
                                             void (*kernel)(Parameter...), Argument&&... given) {
  return [&](Parameter... converted) {
    void* arguments[] = {__builtin_addressof(converted)..., nullptr};
    return ported_cudaLaunchKernelExC(site, config, reinterpret_cast<const void*>(kernel),
                                      arguments);
  }(static_cast<Argument&&>(given)...);
}

struct pending_launch {
  source_name site;
  const void* kernel;
};

// A stack, since an argument of one launch may make another.
inline std::vector<pending_launch>& pending_launches() {
  thread_local std::vector<pending_launch> launches;
  return launches;
}

// <<<...>>> leaves its geometry for the next kernel that is called, which is the one chosen here.
template <class... Parameter>
static void call_pending_kernel(Parameter... given) {
  const pending_launch pending = pending_launches().back();
  pending_launches().pop_back();
  void* arguments[] = {__builtin_addressof(given)..., nullptr};
  launch_twin_if_any(pending.site, pending.kernel, arguments,
                     [&](const void* chosen, void**, const launch_table* table) {
                       void* const address = const_cast<void*>(chosen);
                       if (table == nullptr) {
                         reinterpret_cast<void (*)(Parameter...)>(address)(given...);
                       } else {
                         reinterpret_cast<void (*)(launch_table, Parameter...)>(address)(*table,
                                                                                         given...);
                       }
                       return cudaSuccess;
                     });
}

// `kernel<<<...>>>(...)` becomes `through(kernel, site)<<<...>>>(...)`.
template <class... Parameter>
static auto through(void (*kernel)(Parameter...), const source_name& site) {
  pending_launches().push_back({site, reinterpret_cast<const void*>(kernel)});
  return &call_pending_kernel<Parameter...>;
}

}  // namespace faultline_run
