// One translation unit's variables and functions, as loaded on one device.
#pragma once

#include "machine/code.hpp"
#include "machine/memory.hpp"

namespace emulator {

// A kernel that is ready to launch.
struct kernel {
  const function* entry = nullptr;
  std::map<u64, u64> shared;  // Address and size of each .shared variable that it can reach.
  bool may_print = false;

  u64 static_shared_bytes() const;
};

class module {
 public:
  // Allocates and initialises the variables. `source` must outlive the module.
  module(const ptx::module& source, global_memory& memory, int device);

  void release_variables(global_memory& memory) const;

  const ptx::module& source() const { return *source_; }
  const region* variable(std::string_view name) const;
  function* find_function(std::string_view name);
  const function* function_at(u64 address) const;

  // The address of a .global or .const variable, or of a function.
  u64 take_address(std::string_view name);
  shared_variable place_shared(const ptx::variable& declared);
  // All .extern .shared arrays name the same bytes, so the strictest alignment holds for them all.
  u64 dynamic_shared_address() const;

  // Decodes whatever the kernel can reach and has not been decoded yet.
  kernel prepare(std::string_view name);

 private:
  void initialise(const ptx::variable& declared);

  const ptx::module* source_;
  std::map<std::string_view, const region*> variables_;
  std::vector<function> functions_;
  std::map<std::string_view, function*> functions_by_name_;
  std::map<const ptx::variable*, u64> shared_addresses_;
  u64 dynamic_alignment_ = 1;
};

}  // namespace emulator
