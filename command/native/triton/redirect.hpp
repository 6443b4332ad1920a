// Sends the calls that Triton's launchers make to their stand-ins, in memory and in no other
// library.
//
// A launcher is a small Python module in C. How it is given its arguments changes with each release
// of Triton, and how it passes them to the driver does not. Its file stays as it is in Triton's
// cache.
#pragma once

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "launches.hpp"

namespace faultline_run::triton {

// Overwrites the addresses that the loader has filled in for the functions that a library imports.
inline void redirect_imports(const link_map& library) {
  std::map<Elf64_Sxword, Elf64_Xword> dynamic;  // glibc has made its addresses absolute.
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    dynamic[entry->d_tag] = entry->d_un.d_val;
  }
  const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
  const auto* const names = reinterpret_cast<const char*>(dynamic[DT_STRTAB]);
  const auto page = static_cast<Elf64_Addr>(sysconf(_SC_PAGESIZE));
  for (const auto& [start, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const auto* const relocations = reinterpret_cast<const Elf64_Rela*>(dynamic[start]);
    for (size_t n = 0; n < dynamic[bytes] / sizeof(Elf64_Rela); ++n) {
      const Elf64_Rela& each = relocations[n];
      void* const stand_in = stand_in_for(names + symbols[ELF64_R_SYM(each.r_info)].st_name);
      if (stand_in == nullptr) continue;
      const Elf64_Addr place = library.l_addr + each.r_offset;
      if (mprotect(reinterpret_cast<void*>(place / page * page), page, PROT_READ | PROT_WRITE) == 0)
        *reinterpret_cast<void**>(place) = stand_in;
    }
  }
}

// Up to Triton 3.6 each kernel has a launcher. Later they share one, in the module cuda_utils.
inline void redirect_new_launchers() {
  static auto* const seen = new std::set<std::pair<std::uintptr_t, std::string>>;
  std::vector<std::string> paths;
  fl::visit_loaded_files_until([&](const fl::loaded_file& file) {
    if (seen->emplace(file.base_address, file.path).second) paths.emplace_back(file.path);
    return false;
  });
  for (const std::string& path : paths) {
    void* const handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    const bool is_launcher = dlsym(handle, "PyInit___triton_launcher") != nullptr ||
                             dlsym(handle, "PyInit_cuda_utils") != nullptr;
    link_map* library = nullptr;
    if (is_launcher && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) == 0) {
      redirect_imports(*library);
    }
    dlclose(handle);
  }
  dlerror();
}

}  // namespace faultline_run::triton
