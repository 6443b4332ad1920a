// Finds the PTX and the machine code in the fat binary that nvcc embeds in each translation unit.
#include <fatbinary_section.h>

#include "image/image.hpp"

namespace emulator {
namespace {

// NVIDIA does not publish these two layouts; only fields whose meaning is evident are read.
struct container_header {
  u32 magic;
  u16 version;
  u16 header_bytes;
  u64 content_bytes;
};

struct entry_header {
  u16 kind;
  u16 version;
  u32 header_bytes;
  u64 content_bytes;
  u32 compressed_bytes;
  u32 other_fields[2];
  u32 architecture;
  u32 further_fields[6];
  u64 uncompressed_bytes;
};

constexpr u32 container_magic = 0xBA55'ED50;
constexpr u16 ptx_kind = 1;
constexpr u16 cubin_kind = 2;

template <class Header>
Header header_at(const void* start) {
  Header header{};
  std::memcpy(&header, start, sizeof header);
  return header;
}

// The length is tested first, since an image may be a text shorter than the magic number.
bool starts_with_magic(const void* image, u32 magic) {
  return strnlen(static_cast<const char*>(image), sizeof magic) == sizeof magic &&
         header_at<u32>(image) == magic;
}

std::string contents_of(const char* entry_start) {
  const auto entry = header_at<entry_header>(entry_start);
  const char* const start = entry_start + entry.header_bytes;
  if (entry.compressed_bytes == 0) return {start, entry.content_bytes};
  return decompress({start, entry.compressed_bytes}, entry.uncompressed_bytes);
}

// The newest entry of a kind, or null. Machine code must also suit the device.
const char* newest_entry(const char* start, u16 kind) {
  const auto container = header_at<container_header>(start);
  const char* found = nullptr;
  u32 newest = 0;
  const char* next = start + container.header_bytes;
  for (const char* const end = next + container.content_bytes; next < end;) {
    const auto entry = header_at<entry_header>(next);
    if (entry.kind == kind && entry.architecture >= newest &&
        (kind == ptx_kind || suits_device(entry.architecture))) {
      found = next;
      newest = entry.architecture;
    }
    next += entry.header_bytes + entry.content_bytes;
  }
  return found;
}

}  // namespace

bool suits_device(u32 architecture) {
  const u32 device = environment().architecture;
  return architecture / 10 == device / 10 && architecture <= device;
}

bool is_fatbin(const void* image) {
  return starts_with_magic(image, container_magic) || starts_with_magic(image, FATBINC_MAGIC);
}

device_code read_fatbin(const void* image) {
  if (starts_with_magic(image, FATBINC_MAGIC)) image = header_at<__fatBinC_Wrapper_t>(image).data;
  if (!starts_with_magic(image, container_magic))
    throw unsupported{"the fat binary has an unknown format"};
  const char* const cubin = newest_entry(static_cast<const char*>(image), cubin_kind);
  const char* const ptx = newest_entry(static_cast<const char*>(image), ptx_kind);
  if (!cubin && !ptx) throw built_for_another_gpu{};

  device_code code;
  if (cubin) code = read_cubin(contents_of(cubin).c_str());
  if (ptx) {
    code.text = contents_of(ptx);
    code.text.resize(std::strlen(code.text.c_str()));
  }
  if (code.text.empty()) {
    throw unsupported{join({"the program has no PTX: build it with -arch=sm_",
                            decimal(environment().architecture), ", and without -rdc"})};
  }
  return code;
}

}  // namespace emulator
