// Reads machine code, which is an ELF file, for its register counts and the PTX that it came from.
#include <elf.h>

#include <algorithm>

#include "image/image.hpp"

namespace emulator {
namespace {

// The section .nv.info is a list of these. NVIDIA does not publish the layout.
struct record_header {
  u8 format;
  u8 attribute;
  u16 value;  // In the sized format, the number of bytes that follow.
};

struct register_record {
  u32 symbol;
  u32 count;
};

constexpr u8 sized_format = 0x04;
constexpr u8 register_attribute = 0x2F;

// This section has a string for each line of the PTX.
constexpr std::string_view ptx_section = ".nv_debug_ptx_txt";

// The driver is given no size for an image, so an ELF file is trusted to describe itself.
class elf_file {
 public:
  explicit elf_file(const void* image)
      : start_(static_cast<const char*>(image)), header_(read<Elf64_Ehdr>(0)) {}

  // Element `index` of the array that starts at `offset`.
  template <class T>
  T read(u64 offset, u64 index = 0) const {
    T value{};
    std::memcpy(&value, start_ + offset + index * sizeof value, sizeof value);
    return value;
  }

  // The architecture is the low byte of the ELF flags, or from ABI version 8 the second byte.
  u32 architecture() const {
    return header_.e_flags >> (header_.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xFF;
  }

  u32 section_count() const { return header_.e_shnum; }
  Elf64_Shdr section(u32 index) const { return read<Elf64_Shdr>(header_.e_shoff, index); }

  std::string_view string_at(u32 string_table, u32 offset) const {
    return start_ + section(string_table).sh_offset + offset;
  }
  std::string_view name_of(const Elf64_Shdr& part) const {
    return string_at(header_.e_shstrndx, part.sh_name);
  }
  std::string_view contents_of(const Elf64_Shdr& part) const {
    return {start_ + part.sh_offset, part.sh_size};
  }

 private:
  const char* start_;
  Elf64_Ehdr header_;
};

void read_register_counts(const elf_file& file, const Elf64_Shdr& info, device_code& into) {
  Elf64_Shdr symbols{};  // The ptxas of CUDA 12.3 does not link .nv.info to them.
  for (u32 index = 0; index < file.section_count() && symbols.sh_type != SHT_SYMTAB; ++index) {
    symbols = file.section(index);
  }
  for (u64 next = info.sh_offset; next < info.sh_offset + info.sh_size;) {
    const auto header = file.read<record_header>(next);
    next += sizeof header;
    if (header.format != sized_format) continue;
    if (header.attribute == register_attribute && header.value == sizeof(register_record)) {
      const auto record = file.read<register_record>(next);
      const auto kernel = file.read<Elf64_Sym>(symbols.sh_offset, record.symbol);
      into.register_counts.emplace(file.string_at(symbols.sh_link, kernel.st_name), record.count);
    }
    next += header.value;
  }
}

}  // namespace

bool is_cubin(const void* image) {
  return std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0;
}

device_code read_cubin(const void* image) {
  if (!is_cubin(image)) throw unsupported{"the program's machine code has an unknown format"};
  const elf_file file(image);
  if (!suits_device(file.architecture())) throw built_for_another_gpu{};
  device_code code;
  for (u32 index = 0; index < file.section_count(); ++index) {
    const Elf64_Shdr part = file.section(index);
    const std::string_view name = file.name_of(part);
    if (name == ".nv.info") read_register_counts(file, part, code);
    if (name.substr(0, ptx_section.size()) == ptx_section) code.text = file.contents_of(part);
  }
  std::replace(code.text.begin(), code.text.end(), '\0', '\n');
  return code;
}

}  // namespace emulator
