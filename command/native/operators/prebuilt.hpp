// Logs the launches and the graph replays of libraries that the command did not build, by standing
// in for the functions that they import. One that links the CUDA runtime statically imports none.
#pragma once

#include "../driver/imports.hpp"
#include "entry_points.hpp"
#include "log.hpp"

namespace faultline_run::operators {

inline marking_log*& the_log() {
  static marking_log* log = nullptr;
  return log;
}

using name_function = int(const char** symbol, const void* kernel);

// A function that libraries import.
struct imported {
  const char* name;
  void* stand_in;
  // These are set when the first library that imports it is redirected.
  void* original = nullptr;
  name_function* name_of = nullptr;  // From the same library as `original`. It may be null.
  void* null_stream = nullptr;
};

inline const char* symbol_of(const imported& launch, const void* kernel) {
  const char* symbol = nullptr;
  Dl_info stub{};  // A kernel's stub on the host has the kernel's name, if it is exported.
  if (launch.name_of != nullptr) {
    launch.name_of(&symbol, kernel);
  } else if (dladdr(kernel, &stub) != 0 && stub.dli_saddr == kernel) {
    symbol = stub.dli_sname;
  }
  return symbol != nullptr ? kept_text(symbol) : "a kernel";
}

// A null `kernel` stands for a graph.
template <class... Argument>
int call_marked(const imported& launch, const void* kernel, void* stream, Argument... arguments) {
  const auto original = reinterpret_cast<int (*)(Argument...)>(launch.original);
  if (marking_log::covers_launches()) return original(arguments...);
  marking_log& log = *the_log();
  void* const used = stream != nullptr ? stream : launch.null_stream;
  const bool is_open =
      kernel == nullptr
          ? log.begin({call_kind::graph_replay, "a graph's replay", current_device, used})
          : log.begin({call_kind::prebuilt_launch, symbol_of(launch, kernel), current_device, used},
                      log.bound_tensors());
  const int status = original(arguments...);
  if (is_open) log.end();
  return status;
}

inline int launch_in_runtime(const imported& launch, const void* kernel, sizes grid, sizes block,
                             void** arguments, size_t shared_bytes, void* stream) {
  return call_marked(launch, kernel, stream, kernel, grid, block, arguments, shared_bytes, stream);
}

inline int launch_configured_in_runtime(const imported& launch, const launch_config* config,
                                        const void* kernel, void** arguments) {
  void* const stream = config != nullptr ? config->stream : nullptr;
  return call_marked(launch, kernel, stream, config, kernel, arguments);
}

inline int launch_in_driver(const imported& launch, void* kernel, unsigned grid_x, unsigned grid_y,
                            unsigned grid_z, unsigned x, unsigned y, unsigned z,
                            unsigned shared_bytes, void* stream, void** arguments, void** extra) {
  return call_marked(launch, kernel, stream, kernel, grid_x, grid_y, grid_z, x, y, z, shared_bytes,
                     stream, arguments, extra);
}

inline int launch_configured_in_driver(const imported& launch, const driver_launch_config* config,
                                       void* kernel, void** arguments, void** extra) {
  void* const stream = config != nullptr ? config->stream : nullptr;
  return call_marked(launch, kernel, stream, config, kernel, arguments, extra);
}

inline int replay_graph(const imported& launch, void* graph, void* stream) {
  return call_marked(launch, nullptr, stream, graph, stream);
}

// pybind11's caster starts with its tensor.
inline bool convert_tensor(const imported& load, void* caster, void* object, bool may_convert) {
  const auto original = reinterpret_cast<bool (*)(void*, void*, bool)>(load.original);
  const bool is_tensor = original(caster, object, may_convert);
  if (is_tensor) note_bound_tensor(caster);
  return is_tensor;
}

// Each row of the table below is a type of its own, and so has its own function and original.
template <int Row, auto Body>
struct stand_in;

template <int Row, class Result, class... Argument, Result (*Body)(const imported&, Argument...)>
struct stand_in<Row, Body> {
  static Result call(Argument... arguments) { return Body(function, arguments...); }
  static imported* named(const char* name) {
    function = {name, reinterpret_cast<void*>(call)};
    return &function;
  }

  static inline imported function{};
};

inline imported* find_imported(std::string_view name) {
  static imported* const table[] = {
      stand_in<0, launch_in_runtime>::named("cudaLaunchKernel"),
      stand_in<1, launch_in_runtime>::named("cudaLaunchKernel_ptsz"),
      stand_in<2, launch_in_runtime>::named("__cudaLaunchKernel"),
      stand_in<3, launch_in_runtime>::named("__cudaLaunchKernel_ptsz"),
      stand_in<4, launch_in_runtime>::named("cudaLaunchCooperativeKernel"),
      stand_in<5, launch_in_runtime>::named("cudaLaunchCooperativeKernel_ptsz"),
      stand_in<6, launch_configured_in_runtime>::named("cudaLaunchKernelExC"),
      stand_in<7, launch_configured_in_runtime>::named("cudaLaunchKernelExC_ptsz"),
      stand_in<8, launch_in_driver>::named("cuLaunchKernel"),
      stand_in<9, launch_in_driver>::named("cuLaunchKernel_ptsz"),
      stand_in<10, launch_configured_in_driver>::named("cuLaunchKernelEx"),
      stand_in<11, launch_configured_in_driver>::named("cuLaunchKernelEx_ptsz"),
      stand_in<12, replay_graph>::named("cudaGraphLaunch"),
      stand_in<13, replay_graph>::named("cudaGraphLaunch_ptsz"),
      stand_in<14, convert_tensor>::named(
          "_ZN8pybind116detail11type_casterIN2at6TensorEvE4loadENS_6handleEb"),
  };
  for (imported* const each : table) {
    if (name == each->name) return each;
  }
  return nullptr;
}

inline bool lists_nodes(std::string_view name) {
  if (name.rfind("cu", 0) != 0) return false;
  const auto has = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  return has("GraphGetNodes") || has("GraphGetRootNodes") || has("GraphGetEdges");
}

inline void set_original(imported& function, void* address) {
  const std::string_view name = function.name;
  function.original = address;
  if (name.find("_ptsz") != std::string_view::npos) function.null_stream = per_thread_stream;
  Dl_info owner{};
  dladdr(address, &owner);
  // This reference keeps the original's library loaded.
  if (void* const library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
    const char* const getter = name.rfind("cuLaunch", 0) == 0 ? "cuFuncGetName" : "cudaFuncGetName";
    function.name_of = reinterpret_cast<name_function*>(dlsym(library, getter));
  }
}

inline void redirect(const loaded_library& library) {
  // PyTorch itself lists a graph's nodes only to warn of an empty one.
  const bool is_pytorch = std::strstr(library.map.l_name, "/libtorch_") != nullptr;
  library.redirect_imports([&](const char* name, void* address) -> void* {
    if (!is_pytorch && lists_nodes(name)) the_log()->marks_graphs = false;
    imported* const function = find_imported(name);
    if (function == nullptr || address == nullptr) return nullptr;
    // An import that is bound lazily, or to a second CUDA runtime, is left as it is.
    const bool is_bound = address == library.find(name) || address == dlsym(RTLD_DEFAULT, name);
    if (is_bound && function->original == nullptr) set_original(*function, address);
    return address == function->original ? function->stand_in : nullptr;
  });
}

}  // namespace faultline_run::operators
