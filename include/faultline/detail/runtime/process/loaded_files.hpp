// Lists the executable and the libraries of this process.
//
// It has its own declarations for the C library's dl_iterate_phdr. <link.h> would bring <elf.h>,
// and with it thousands of macros such as DT_NUM and PF_R into the user's file.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// ElfW(Phdr).
struct elf_segment {
  static constexpr uint32_t notes = 4;  // The type PT_NOTE.

  uint32_t type;
#if UINTPTR_MAX > UINT32_MAX
  uint32_t flags;
#endif
  std::uintptr_t file_offset;
  std::uintptr_t address;
  std::uintptr_t physical_address;
  std::uintptr_t bytes_in_file;
  std::uintptr_t bytes;
#if UINTPTR_MAX == UINT32_MAX
  uint32_t flags;
#endif
  std::uintptr_t alignment;
};

// ElfW(Nhdr). The name and the body follow it, each padded to 4 bytes.
struct elf_note {
  uint32_t name_bytes;
  uint32_t body_bytes;
  uint32_t type;
};

// The start of dl_phdr_info.
struct loaded_file {
  std::uintptr_t base_address;
  const char* path;
  const elf_segment* segments;
  std::uint16_t segment_count;
  unsigned long long files_ever_loaded;  // dlpi_adds: counts every load in the process.
};

FAULTLINE_VISIBLE int iterate_loaded_files(int (*visit)(loaded_file*, size_t, void*),
                                           void* context) __asm__("dl_iterate_phdr");

// Calls `visit` for each loaded file until it returns true. The dynamic loader holds a recursive
// lock throughout.
template <class Visit>
void visit_loaded_files_until(Visit visit) {
  const auto call = [](loaded_file* file, size_t, void* f) {
    return (*static_cast<Visit*>(f))(*file) ? 1 : 0;
  };
  iterate_loaded_files(call, &visit);
}

}  // namespace faultline::detail
