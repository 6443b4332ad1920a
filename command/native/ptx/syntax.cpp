// The names of PTX's types and state spaces, and the meaning of its literals.
#include "lexer.hpp"

namespace ptx {

const type* find_type(std::string_view name) {
  using kind = type_kind;
  static constexpr type types[] = {
      {".pred", kind::predicate, 1},
      {".b8", kind::bits, 8},
      {".b16", kind::bits, 16},
      {".b32", kind::bits, 32},
      {".b64", kind::bits, 64},
      {".b128", kind::bits, 128},
      {".u8", kind::unsigned_integer, 8},
      {".u16", kind::unsigned_integer, 16},
      {".u32", kind::unsigned_integer, 32},
      {".u64", kind::unsigned_integer, 64},
      {".s8", kind::signed_integer, 8},
      {".s16", kind::signed_integer, 16},
      {".s32", kind::signed_integer, 32},
      {".s64", kind::signed_integer, 64},
      {".f32", kind::floating, 32, 1, 8},
      {".f64", kind::floating, 64, 1, 11},
      {".f16", kind::floating, 16, 1, 5},
      {".f16x2", kind::floating, 16, 2, 5},
      {".bf16", kind::floating, 16, 1, 8},
      {".bf16x2", kind::floating, 16, 2, 8},
      {".e4m3x2", kind::floating, 8, 2, 4},
      {".e5m2x2", kind::floating, 8, 2, 5},
  };
  for (const type& candidate : types) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

std::optional<space> find_space(std::string_view name) {
  if (name == ".global") return space::global;
  if (name == ".const") return space::constant;
  if (name == ".shared" || name == ".shared::cta") return space::shared;
  if (name == ".shared::cluster") return space::shared;
  if (name == ".local") return space::local;
  if (name == ".param" || name == ".param::entry" || name == ".param::func") return space::param;
  if (name == ".reg") return space::reg;
  return std::nullopt;
}

std::uint64_t term::bits_as(const type& wanted) const {
  if (written_as == literal::integer && !wanted.is_float()) {
    return wanted.kind == type_kind::predicate ? value != 0 : value;
  }
  if (written_as == literal::integer || wanted.bits < 32) {
    throw unsupported{"a literal that is not of type " + std::string(wanted.name)};
  }
  if (written_as == literal::f64 && wanted.bits == 32) {
    return bit_cast<std::uint32_t>(static_cast<float>(bit_cast<double>(value)));
  }
  if (written_as == literal::f32 && wanted.bits == 64) {
    return bit_cast<std::uint64_t>(
        static_cast<double>(bit_cast<float>(static_cast<std::uint32_t>(value))));
  }
  return value;
}

}  // namespace ptx
