// Sends a loaded library's calls of other libraries to stand-ins, in memory. Its file is unchanged.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <faultline/detail/runtime/process/loaded_files.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace faultline_run {

struct loaded_library {
  void* handle;
  const link_map& map;

  // Looks in the library and in those that it needs.
  void* find(const char* symbol) const { return dlsym(handle, symbol); }

  // Overwrites the addresses that the loader has filled in. `choose` is given each imported
  // symbol's name and address, and returns its stand-in or null.
  template <class Choose>
  void redirect_imports(Choose choose) const {
    std::map<Elf64_Sxword, Elf64_Xword> dynamic;
    for (const Elf64_Dyn* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
      dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    // glibc makes these addresses absolute, unless it has mapped their section read-only.
    const auto address = [&](Elf64_Sxword tag) {
      return dynamic[tag] + (dynamic[tag] < map.l_addr ? map.l_addr : 0);
    };
    const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
    const auto* const names = reinterpret_cast<const char*>(address(DT_STRTAB));
    for (const auto& [start, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
      const auto* const first = reinterpret_cast<const Elf64_Rela*>(address(start));
      const auto* const end = reinterpret_cast<const Elf64_Rela*>(address(start) + dynamic[bytes]);
      for (const Elf64_Rela* each = first; each != end; ++each) {
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(each->r_info)];
        if (symbol.st_name == 0 || symbol.st_shndx != SHN_UNDEF) continue;
        void*& target = *reinterpret_cast<void**>(map.l_addr + each->r_offset);
        if (void* const stand_in = choose(names + symbol.st_name, target)) write(target, stand_in);
      }
    }
  }

 private:
  static void write(void*& place, void* value) {
    const auto page = static_cast<Elf64_Addr>(sysconf(_SC_PAGESIZE));
    void* const start = reinterpret_cast<void*>(reinterpret_cast<Elf64_Addr>(&place) / page * page);
    if (mprotect(start, page, PROT_READ | PROT_WRITE) == 0) place = value;
  }
};

class unseen_libraries {
 public:
  // Calls `visit` for each library that has been loaded since the last call. Callers take turns.
  template <class Visit>
  void visit(Visit visit) {
    std::vector<std::string> paths;
    faultline::detail::visit_loaded_files_until([&](const faultline::detail::loaded_file& file) {
      if (seen_.emplace(file.base_address, file.path).second) paths.emplace_back(file.path);
      return false;
    });
    for (const std::string& path : paths) {
      void* const handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (handle == nullptr) continue;
      link_map* map = nullptr;
      if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
        visit(loaded_library{handle, *map});
      }
      dlclose(handle);
    }
    dlerror();
  }

 private:
  std::set<std::pair<std::uintptr_t, std::string>> seen_;
};

}  // namespace faultline_run
