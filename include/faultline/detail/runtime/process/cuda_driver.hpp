// Asks NVIDIA's driver what the program has already done with CUDA.
//
// Any call of the CUDA runtime would initialise CUDA, which a child that is forked later then
// cannot use, and most would create a context too. These driver calls do neither.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include <faultline/detail/core/address.hpp>
#include <faultline/detail/core/arithmetic.hpp>
#include <faultline/detail/runtime/channel/mailbox_reader.hpp>
#include <faultline/detail/runtime/process/loaded_files.hpp>

namespace faultline::detail {

struct mapped_range {
  unsigned long long begin;
  size_t bytes;
};

class cuda_driver {
 public:
  // The context that a launch from this thread would use, if that exists yet.
  std::optional<context_id> current_context() {
    const entry_points* const driver = find();
    if (driver == nullptr) return std::nullopt;
    context_id id = 0;
    const int status = driver->get_context_id(nullptr, &id);
    if (status == success) return id;
    // A thread that has made no CUDA call has no context, and the runtime would give it device 0's.
    if (status != invalid_context) return std::nullopt;
    const auto get_id = [&](void* context) { return driver->get_context_id(context, &id); };
    return ask_primary_context(*driver, 0, get_id) == success ? std::optional(id) : std::nullopt;
  }

  FAULTLINE_COLD std::optional<int> current_device() {
    const entry_points* const driver = find();
    int device = 0;
    if (driver == nullptr || driver->get_device(&device) != success) return std::nullopt;
    return device;
  }

  // The status of a device's primary context, which is its sticky error if it has crashed. Empty if
  // that is not the context of `idle`. It creates nothing, waits for no kernel, and disturbs no
  // capture.
  FAULTLINE_COLD std::optional<int> status_of_device(int device, context_stream idle) {
    const entry_points* const driver = find();
    if (driver == nullptr || idle.handle == nullptr) return std::nullopt;
    return ask_primary_context(*driver, device, [&](void* context) -> std::optional<int> {
      context_id id = 0;
      if (const int failure = driver->get_context_id(context, &id)) return failure;
      if (id != idle.context) return std::nullopt;
      if (const int failure = driver->push_context(context)) return failure;
      int mode = relaxed_capture_mode;
      int status = driver->exchange_capture_mode(&mode);
      if (status == success) {
        status = driver->query_stream(idle.handle);
        driver->exchange_capture_mode(&mode);
      }
      driver->pop_context(&context);
      return status;
    });
  }

  // The symbol of a CUfunction, or null with a driver from before CUDA 12.3.
  const char* symbol_of(void* function) {
    const entry_points* const driver = find();
    const char* symbol = nullptr;
    if (driver != nullptr && driver->get_name != nullptr) driver->get_name(&symbol, function);
    return symbol;
  }

  // The allocation that holds an address, or with virtual memory one piece of it.
  std::optional<mapped_range> mapping_at(uint64_t address) {
    const entry_points* const driver = find();
    mapped_range found{};
    if (driver == nullptr || driver->get_range(&found.begin, &found.bytes, address) != success) {
      return std::nullopt;
    }
    return found;
  }

  // A number above 0 that tells the allocation at an address from earlier ones there, or 0 if CUDA
  // knows of none.
  int allocation_number(const void* p) {
    const auto id = attribute_of<unsigned long long>(p, buffer_id_attribute);
    return id == 0 ? 0 : static_cast<int>(id % int32_max) + 1;
  }

  // True for device and managed memory, and false for pinned memory.
  bool is_device_memory(const void* p) { return memory_type(p) == device_memory_type; }

  // True for device, managed and pinned memory.
  bool is_cuda_memory(const void* p) { return memory_type(p) != 0; }

  // Held while this class lists the loaded files, so that no fork happens then: the child would
  // inherit the dynamic loader's lock, taken.
  std::mutex mutex;

 private:
  // These are copied from cuda.h, which may not be on a plain C++ file's include path.
  static constexpr int success = 0;
  static constexpr int invalid_context = 201;
  static constexpr int memory_type_attribute = 2;
  static constexpr int buffer_id_attribute = 7;
  static constexpr unsigned device_memory_type = 2;
  static constexpr int relaxed_capture_mode = 2;

  struct entry_points {
    int (*get_context_id)(void* context, context_id* id);
    int (*get_primary_state)(int device, unsigned* flags, int* is_active);
    int (*retain_primary)(void** context, int device);
    int (*release_primary)(int device);
    int (*get_pointer_attributes)(unsigned count, int* attributes, void** results,
                                  unsigned long long address);
    int (*get_range)(unsigned long long* begin, size_t* bytes, unsigned long long address);
    int (*get_device)(int* device);
    int (*push_context)(void* context);
    int (*pop_context)(void** context);
    int (*exchange_capture_mode)(int* mode);
    int (*query_stream)(void* stream);
    int (*get_name)(const char** symbol, void* function);  // It may be null.
  };

  // It is 0 for memory that CUDA does not know.
  template <class Value>
  Value attribute_of(const void* p, int attribute) {
    const entry_points* const driver = find();
    Value value = 0;
    void* result = &value;
    if (driver != nullptr) driver->get_pointer_attributes(1, &attribute, &result, address_of(p));
    return value;
  }

  unsigned memory_type(const void* p) { return attribute_of<unsigned>(p, memory_type_attribute); }

  // The status that `ask` returns for a device's primary context, if that exists.
  template <class Ask>
  static std::optional<int> ask_primary_context(const entry_points& driver, int device, Ask ask) {
    unsigned flags = 0;
    int is_active = 0;
    void* context = nullptr;
    if (const int failure = driver.get_primary_state(device, &flags, &is_active)) return failure;
    if (is_active == 0) return std::nullopt;
    if (const int failure = driver.retain_primary(&context, device)) return failure;
    const std::optional<int> status = ask(context);
    driver.release_primary(device);
    return status;
  }

  // The driver's functions, or null until the program has loaded the driver. A failed search is
  // slow, since it reads the library folders, so it is repeated only after another library has been
  // loaded.
  const entry_points* find() {
    if (const entry_points* known = found_.load(std::memory_order_acquire)) return known;
    const unsigned long long loads = count_loads();
    if (loads != loads_at_last_search_) {
      search();
      loads_at_last_search_ = loads;
    }
    return found_;
  }

  unsigned long long count_loads() {
    const std::scoped_lock lock(mutex);
    unsigned long long loads = 0;
    visit_loaded_files_until([&](const loaded_file& file) {
      loads = file.files_ever_loaded;
      return true;
    });
    return loads;
  }

  FAULTLINE_COLD void search() {
    void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const auto look_up = [&](auto& function, const char* name) {
      function = reinterpret_cast<std::decay_t<decltype(function)>>(dlsym(library, name));
      return function != nullptr;
    };
    entry_points driver{};
    if (library == nullptr || !look_up(driver.get_context_id, "cuCtxGetId") ||
        !look_up(driver.get_primary_state, "cuDevicePrimaryCtxGetState") ||
        !look_up(driver.retain_primary, "cuDevicePrimaryCtxRetain") ||
        !look_up(driver.release_primary, "cuDevicePrimaryCtxRelease_v2") ||
        !look_up(driver.get_pointer_attributes, "cuPointerGetAttributes") ||
        !look_up(driver.get_range, "cuMemGetAddressRange_v2") ||
        !look_up(driver.get_device, "cuCtxGetDevice") ||
        !look_up(driver.push_context, "cuCtxPushCurrent_v2") ||
        !look_up(driver.pop_context, "cuCtxPopCurrent_v2") ||
        !look_up(driver.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode") ||
        !look_up(driver.query_stream, "cuStreamQuery")) {
      dlerror();
      return;
    }
    if (!look_up(driver.get_name, "cuFuncGetName")) dlerror();
    const std::scoped_lock lock(mutex);
    if (found_ == nullptr) found_ = &(entry_points_ = driver);
  }

  entry_points entry_points_{};
  std::atomic<const entry_points*> found_{nullptr};
  std::atomic<unsigned long long> loads_at_last_search_{0};
};

}  // namespace faultline::detail
