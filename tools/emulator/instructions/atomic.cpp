// atom and red. A handler is never interrupted, so a read and a write in one are atomic.
#include "instructions/cache_hints.hpp"
#include "instructions/float_format.hpp"
#include "instructions/ordering.hpp"
#include "instructions/symbols.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

// The variant is one of these, plus `release_flag` if the instruction does so at system scope.
enum class atomic_operation : u8 {
  add,
  min,
  max,
  inc,
  dec,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  swap_if_equal
};
constexpr u8 release_flag = 0x80;

u64 combine_integers(atomic_operation op, const type& as, u64 old, u64 b) {
  const u64 sign = as.is_signed() ? u64{1} << (as.bits - 1) : 0;
  const bool old_is_less = (old ^ sign) < (b ^ sign);
  switch (op) {
    case atomic_operation::add: return old + b;
    case atomic_operation::min: return old_is_less ? old : b;
    case atomic_operation::max: return old_is_less ? b : old;
    case atomic_operation::inc: return old >= b ? 0 : old + 1;
    case atomic_operation::dec: return old == 0 || old > b ? b : old - 1;
    case atomic_operation::bit_and: return old & b;
    case atomic_operation::bit_or: return old | b;
    case atomic_operation::bit_xor: return old ^ b;
    default: return b;
  }
}

u64 add_floats(const type& format, u64 old, u64 b, memory_kind where) {
  modifiers mode;
  mode.flush_subnormals = format.bits == 32 && where != memory_kind::shared;
  return join_lanes(format.lanes, format.bits, [&](u32 lane) {
    return pack(unpack(old, format, lane, mode) + unpack(b, format, lane, mode), format, mode);
  });
}

// The list holds `count` results, the address, `count` operands, and as many again for a cas.
// A 128-bit value counts as two elements.
void atomic(thread& t, const instruction& i) {
  const auto op = static_cast<atomic_operation>(i.mode.variant & ~release_flag);
  const type& as = *i.source_type;
  const std::vector<slot>& slots = *i.list;
  const std::size_t count = slots.size() / (op == atomic_operation::swap_if_equal ? 3 : 2);
  const u32 width = as.bits == 128 ? 8 : as.bytes();
  const auto operand = [&](std::size_t k) {
    return t.get<u64>(slots[count + 1 + k]) & low_bits(8 * width);
  };

  if (i.mode.variant & release_flag) fence_system(t);
  const place target(t, i.mode.memory, t.get<u64>(slots[count]) + i.offset, count * width);
  if (target.kind() == memory_kind::local) {
    target.reject(fault_kind::wrong_space, "atomic access to local memory");
  }
  u8 bytes[16];
  target.read(bytes);
  u64 old[8] = {};
  bool writes = true;
  for (std::size_t k = 0; k < count; ++k) {
    std::memcpy(&old[k], bytes + k * width, width);
    u64 updated = 0;
    if (op == atomic_operation::swap_if_equal) {
      writes = writes && old[k] == operand(k);
      updated = operand(count + k);
    } else {
      updated = as.is_float() ? add_floats(as, old[k], operand(k), target.kind())
                              : combine_integers(op, as, old[k], operand(k));
    }
    std::memcpy(bytes + k * width, &updated, width);
  }
  if (writes) target.write(bytes);
  for (std::size_t k = 0; k < count; ++k) t.set(slots[k], old[k]);
}

void decode_atomic(decoder& d) {
  const int position = d.require_any(
      {".add", ".min", ".max", ".inc", ".dec", ".and", ".or", ".xor", ".exch", ".cas"});
  const auto op = static_cast<atomic_operation>(position);
  d.out().mode.variant = static_cast<u8>(take_ordering(d) ? position | release_flag : position);
  d.take_space();
  const u32 count = d.take_vector_length();
  const type& as = d.take_type(
      join({".b32 .b64 .u32 .s32 .u64 .s64 ", op >= atomic_operation::exchange ? ".b16 .b128" : "",
            op == atomic_operation::add ? float_types : ""}));
  if (as.is_float() && as.bits == 16) d.require(".noftz");
  if (count * as.bytes() > 16) throw unsupported{"unsupported vector length"};
  d.out().source_type = &as;

  d.use_list();
  if (d.name() == "atom") {
    d.destinations(count, as);
  } else {
    for (u32 k = 0; k < count; ++k) d.append(d.names().sink());
  }
  d.address();
  d.sources(count, as);
  if (op == atomic_operation::swap_if_equal) d.sources(count, as);
  take_cache_policy(d);
  d.out().run = atomic;
}

}  // namespace

opcodes atomic_opcodes() { return {{"atom", decode_atomic}, {"red", decode_atomic}}; }

}  // namespace emulator
