// Calls the system's zstd or LZ4. Each is loaded on first use, so the emulator builds without them.
#include <dlfcn.h>

#include "image/image.hpp"

namespace emulator {
namespace {

constexpr std::string_view zstd_magic = "\x28\xB5\x2F\xFD";

template <class Signature>
Signature* load_function(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* const found = handle ? dlsym(handle, name) : nullptr;
  if (!found) {
    throw unsupported{join({"the program's device code is compressed, and ", library,
                            " did not load: install it, or build with -no-compress"})};
  }
  return reinterpret_cast<Signature*>(found);
}

bool unpack_zstd(std::string_view packed, std::string& into) {
  static auto* const unpack =
      load_function<std::size_t(void*, std::size_t, const void*, std::size_t)>("libzstd.so.1",
                                                                               "ZSTD_decompress");
  return unpack(into.data(), into.size(), packed.data(), packed.size()) == into.size();
}

bool unpack_lz4(std::string_view packed, std::string& into) {
  static auto* const unpack =
      load_function<int(const void*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe");
  const int bytes = static_cast<int>(into.size());
  return unpack(packed.data(), into.data(), static_cast<int>(packed.size()), bytes) == bytes;
}

}  // namespace

std::string decompress(std::string_view packed, u64 unpacked_bytes) {
  std::string unpacked(unpacked_bytes, '\0');
  const auto unpack = packed.substr(0, zstd_magic.size()) == zstd_magic ? unpack_zstd : unpack_lz4;
  if (!unpack(packed, unpacked))
    throw unsupported{"the fat binary is damaged, or compressed with neither zstd nor LZ4"};
  return unpacked;
}

}  // namespace emulator
