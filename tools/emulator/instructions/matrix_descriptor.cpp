// The "canonical layouts" of the PTX ISA's section on matrices in shared memory.
#include "instructions/matrix_descriptor.hpp"

#include "instructions/fragment.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

constexpr u32 described_address_bits = 18;
constexpr u64 unswizzled_line_bytes = 16;
constexpr u64 line_bytes_of_mode[] = {unswizzled_line_bytes, 128, 64, 32};

// An address or a stride, in bytes.
u64 descriptor_field(u64 descriptor, u32 position) {
  return (descriptor >> position & low_bits(14)) * 16;
}

// A descriptor has room for every shared address of a GPU, but the emulator spreads its arrays more
// widely. This finds the array from the low bits that the descriptor keeps.
u64 whole_shared_address(const block& b, u64 low_part) {
  std::optional<u64> found;
  for (const region& array : b.shared) {
    const u64 address = (array.base & ~low_bits(described_address_bits)) | low_part;
    if (array.base == address_map::reserved_shared || !array.covers(address, 1)) continue;
    if (found) {
      throw unsupported{
          "a matrix descriptor fits more than one shared array: keep the kernel's shared memory in "
          "one array"};
    }
    found = address;
  }
  if (!found) reject_access(fault_kind::illegal_address, "illegal matrix row", low_part, 16);
  return *found;
}

}  // namespace

described_matrix::described_matrix(const thread& t, u64 descriptor, const type& element,
                                   bool transposed)
    : thread_(&t),
      element_(&element),
      element_bytes_(stored_bits(element) / 8),
      transposed_(transposed),
      start_(whole_shared_address(*t.home, descriptor_field(descriptor, 0))),
      line_bytes_(line_bytes_of_mode[descriptor >> 62]),
      stride_along_(descriptor_field(descriptor, 16)),
      stride_across_(descriptor_field(descriptor, 32)) {
  if ((descriptor >> 49 & 7) != 0) throw unsupported{"unsupported base offset of a matrix"};
  if (transposed && line_bytes_ == unswizzled_line_bytes) std::swap(stride_along_, stride_across_);
}

u64 described_matrix::address_of(u64 row, u64 column) const {
  const u64 line = transposed_ ? column : row;
  const u64 byte = (transposed_ ? row : column) * element_bytes_;
  const u64 address = start_ + line / 8 * stride_across_ + byte / line_bytes_ * stride_along_ +
                      line % 8 * line_bytes_ + byte % line_bytes_;
  // The swizzle reorders a line's 16-byte pieces by the bits of the address from the eighth on.
  return address ^ (address >> 3 & (line_bytes_ - unswizzled_line_bytes));
}

void described_matrix::read(u32 first_row, u32 rows, u32 columns, double* matrix) const {
  for (u32 row = 0; row < rows; ++row) {
    for (u32 column = 0; column < columns; ++column) {
      u64 bits = 0;
      place(*thread_, space::shared, address_of(first_row + row, column), element_bytes_)
          .read(&bits);
      matrix[row * columns + column] = element_value(bits, *element_);
    }
  }
}

}  // namespace emulator
