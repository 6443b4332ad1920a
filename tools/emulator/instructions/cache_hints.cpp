// Cache hints on other instructions, and the instructions that are only hints.
#include "instructions/cache_hints.hpp"

#include "instructions/symbols.hpp"

namespace emulator {
namespace {

// A policy is opaque, and nothing reads it.
void write_policy(thread& t, const instruction& i) { t.set(i.operand[0], poison); }

void take_policy_priorities(decoder& d) {
  d.require_any(
      {".L2::evict_last", ".L2::evict_normal", ".L2::evict_first", ".L2::evict_unchanged"});
  d.accept_any({".L2::evict_first", ".L2::evict_unchanged"});
}

void decode_create_policy(decoder& d) {
  d.take_type(".b64");
  d.destination();
  if (d.accept(".fractional")) {
    take_policy_priorities(d);
    if (d.operands_left() > 0) d.source(type_of<float>());
  } else if (d.accept(".range")) {
    d.accept(".global");
    take_policy_priorities(d);
    d.address();
    d.source(type_of<u32>());
    d.source(type_of<u32>());
  } else {
    d.require(".cvt");
    d.require(".L2");
    d.source(type_of<u64>());
  }
  d.out().run = write_policy;
}

// A prefetch never faults, whatever its address.
void decode_prefetch(decoder& d) {
  if (d.name() == "prefetchu") {
    d.require(".L1");
  } else {
    d.accept_any({".global", ".local"});
    d.require_any({".L1", ".L2", ".L2::evict_last", ".L2::evict_normal"});
  }
  d.address();
  d.out().run = do_nothing;
}

}  // namespace

void take_cache_modifiers(decoder& d) {
  d.accept_any({".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"});
  d.accept_any({".L1::evict_normal", ".L1::evict_unchanged", ".L1::evict_first", ".L1::evict_last",
                ".L1::no_allocate"});
  d.accept_any({".L2::evict_normal", ".L2::evict_first", ".L2::evict_last"});
  take_prefetch_size(d);
}

void take_prefetch_size(decoder& d) { d.accept_any({".L2::64B", ".L2::128B", ".L2::256B"}); }

void take_cache_policy(decoder& d) {
  if (d.accept(".L2::cache_hint")) d.names().source(d.take_term(), type_of<u64>());
}

opcodes cache_hint_opcodes() {
  return {
      {"createpolicy", decode_create_policy},
      {"prefetch", decode_prefetch},
      {"prefetchu", decode_prefetch},
  };
}

}  // namespace emulator
