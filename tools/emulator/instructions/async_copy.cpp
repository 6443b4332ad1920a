// cp.async. The source is read at once, and the data lands as late as PTX allows: at the wait.
#include "instructions/cache_hints.hpp"
#include "instructions/mbarrier.hpp"
#include "instructions/symbols.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

// The operands are the target, its offset, the source, and the number of bytes to read. The variant
// is the number of bytes to write; those that are not read are zeros. With IgnoreSource, the
// last operand is instead a predicate that says to read nothing.
template <bool IgnoreSource>
void start_copy(thread& t, const instruction& i) {
  async_copy copy{
      t.get<u64>(i.operand[0]) + t.get<u64>(i.operand[1]), i.mode.variant, {}, t.committed_groups};
  const place target(t, space::shared, copy.target, copy.bytes);
  const u64 source = t.get<u64>(i.operand[2]) + i.offset;
  u32 wanted = t.get<u32>(i.operand[3]);
  if (IgnoreSource) wanted = t.get<bool>(i.operand[3]) != i.mode.negated ? 0 : copy.bytes;
  if (wanted > copy.bytes) throw unsupported{"undefined behaviour: src-size exceeds cp-size"};
  if (wanted != 0 && source % copy.bytes != 0) {
    reject_access(fault_kind::misaligned, "misaligned access", source, copy.bytes);
  }
  for (u32 k = 0; k < wanted; ++k) place(t, space::global, source + k, 1).read(&copy.data[k]);
  t.copies.push_back(copy);
}

void commit_group(thread& t, const instruction&) { ++t.committed_groups; }

// The offset is the number of recent groups that may stay pending.
void wait_for_groups(thread& t, const instruction& i) {
  std::size_t due = 0;
  while (due < t.copies.size() && t.copies[due].group + i.offset < t.committed_groups) ++due;
  land_copies(t, due);
}

void wait_for_all(thread& t, const instruction& i) {
  commit_group(t, i);
  wait_for_groups(t, i);
}

void decode_start(decoder& d) {
  take_prefetch_size(d);
  if (d.take_space() != space::shared || d.take_space() != space::global) {
    throw unsupported{"expected .shared.global"};
  }
  d.address();
  d.append(d.names().constant(d.out().offset));
  d.address();
  const u64 bytes = d.take_literal();
  if (bytes != 4 && bytes != 8 && bytes != 16) throw unsupported{"unsupported cp-size"};
  d.out().mode.variant = static_cast<u8>(bytes);
  const std::size_t policy_operands = d.has(".L2::cache_hint") ? 1 : 0;
  d.out().run = start_copy<false>;
  if (d.operands_left() == policy_operands) {
    d.append(d.names().constant(bytes));
  } else if (d.names().is_predicate(d.peek_operand().terms.at(0).name)) {
    d.predicate();
    d.out().run = start_copy<true>;
  } else {
    d.source(type_of<u32>());
  }
  take_cache_policy(d);
}

void decode_copy(decoder& d) {
  d.require(".async");
  switch (d.require_any(
      {".commit_group", ".wait_group", ".wait_all", ".mbarrier", ".bulk", ".ca", ".cg"})) {
    case 0: d.out().run = commit_group; break;
    case 1:
      d.out().offset = static_cast<s64>(d.take_literal());
      d.out().run = wait_for_groups;
      break;
    case 2: d.out().run = wait_for_all; break;
    case 3: decode_arrive_after_copies(d); break;
    case 4: decode_bulk_copy(d); break;
    default: decode_start(d);
  }
}

}  // namespace

opcodes async_copy_opcodes() { return {{"cp", decode_copy}}; }

}  // namespace emulator
