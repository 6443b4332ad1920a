// Programs ask NVRTC for machine code, which the emulator can run only if it carries its PTX. So
// this adds -lineinfo to every compilation.
#include "libraries/nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "support.hpp"

namespace emulator {
namespace {

bool keeps_ptx(std::string_view option) {
  return option == "-lineinfo" || option == "--generate-line-info" || option == "-G" ||
         option == "--device-debug";
}

}  // namespace

void* real_nvrtc_function(const char* name) {
  static void* const library = dlopen(real_nvrtc_path, RTLD_NOW | RTLD_LOCAL);
  void* const found = library ? dlsym(library, name) : nullptr;
  if (!found) stop(join({"cannot load ", name, " from ", real_nvrtc_path}));
  return found;
}

}  // namespace emulator

extern "C" int nvrtcCompileProgram(void* program, int count, const char* const* given) {
  auto* const compile =
      reinterpret_cast<decltype(&nvrtcCompileProgram)>(emulator::real_nvrtc_function(__func__));
  if (count < 0 || (count > 0 && !given)) return compile(program, count, given);
  std::vector<const char*> options(given, given + count);
  if (std::none_of(options.begin(), options.end(), emulator::keeps_ptx))
    options.push_back("-lineinfo");
  return compile(program, static_cast<int>(options.size()), options.data());
}
