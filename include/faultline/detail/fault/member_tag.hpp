// The tag by which a checked launch finds a pointer or a view among the bytes of a struct.
//
// The host writes it into the binding as it makes the object. It has a checksum of the object's
// bounds, so that other data, and an object that was partly overwritten, do not pass for one.
#pragma once

#include <faultline/detail/core/checksum.hpp>
#include <faultline/detail/core/element_layout.hpp>
#include <faultline/detail/fault/binding_info.hpp>

namespace faultline::detail {

struct member_tag {
  // The high 16 bits. Each has the top bit set, so a kernel never takes a tag for its own string.
  enum class kind : unsigned short { pointer = 0xfa17, view = 0xfa18 };

  uint64_t bits;  // The kind, then 16 bits for output_number, then 32 of the checksum.

  static FAULTLINE_INLINE member_tag of(kind k, uint64_t checksum) {
    return {static_cast<uint64_t>(k) << 48 | checksum >> 32};
  }

  FAULTLINE_INLINE bool is(kind k) const { return bits >> 48 == static_cast<uint64_t>(k); }
  FAULTLINE_INLINE bool has_checksum(uint64_t checksum) const {
    return static_cast<uint32_t>(bits) == checksum >> 32;
  }

  // The number of the fl::writes_all that the object came from, or 0.
  FAULTLINE_INLINE unsigned short output_number() const {
    return static_cast<unsigned short>(bits >> 32);
  }
  FAULTLINE_INLINE member_tag with_output_number(unsigned short number) const {
    return {(bits & ~(uint64_t{0xffff} << 32)) | uint64_t{number} << 32};
  }
};

FAULTLINE_INLINE member_tag tag_of(const binding_info& binding) {
  return {address_of(binding.file)};
}

FAULTLINE_INLINE void set_tag(binding_info& binding, member_tag tag) {
  binding.file = reinterpret_cast<const char*>(tag.bits);
}

// What a launch needs to know of a view's type, which it does not see.
struct view_type_facts {
  size_t bytes;
  // Reads the layout from a view's bytes. Returns false if they do not match their checksum.
  bool (*read_layout)(const void* view, element_layout& layout);
};

// A view's binding has the address of those facts, which takes 48 bits. Above it are the bits 11
// and a checksum, since a launch must not follow an address that was overwritten.
FAULTLINE_INLINE uint64_t guarded_address(uint64_t address) {
  return (uint64_t{3} << 14 | add_to_checksum(0, address) >> 50) << 48 | address;
}

FAULTLINE_INLINE void set_view_type(binding_info& binding, const view_type_facts* type) {
  binding.name = reinterpret_cast<const char*>(guarded_address(address_of(type)));
}

// Null unless the binding is that of a view which the host made.
FAULTLINE_INLINE const view_type_facts* view_type_of(const binding_info& binding) {
  const uint64_t address = address_of(binding.name) % (uint64_t{1} << 48);
  const bool is_valid = tag_of(binding).is(member_tag::kind::view) && binding.type == nullptr &&
                        guarded_address(address) == address_of(binding.name);
  return is_valid ? reinterpret_cast<const view_type_facts*>(address) : nullptr;
}

}  // namespace faultline::detail
