// cp.async.bulk without tensor maps. The source is read at once. Data for shared memory lands when
// a thread waits for the copy's mbarrier, and data for global memory lands at once.
#include "instructions/cache_hints.hpp"
#include "instructions/mbarrier.hpp"
#include "instructions/symbols.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

// The list holds a base and an offset for the target, the same for the source, the size, and for a
// copy to shared memory a base and an offset for the mbarrier.
enum list_position : u8 { target_at = 0, source_at = 2, size_at = 4, mbarrier_at = 5 };

u64 address_at(const thread& t, const instruction& i, list_position position) {
  return t.get<u64>((*i.list)[position]) + t.get<u64>((*i.list)[position + 1]);
}

// The instruction's space is that of the source.
std::vector<u8> read_source(const thread& t, const instruction& i) {
  const u32 bytes = t.get<u32>((*i.list)[size_at]);
  if (bytes % bulk_unit != 0) {
    throw unsupported{join({"undefined behaviour: a bulk copy of ", decimal(bytes),
                            " bytes, expected a multiple of 16"})};
  }
  std::vector<u8> data;
  for (u32 k = 0; k < bytes; k += bulk_unit) {
    data.resize(k + bulk_unit);
    place(t, i.mode.memory, address_at(t, i, source_at) + k, bulk_unit).read(&data[k]);
  }
  return data;
}

void copy_to_shared(thread& t, const instruction& i) {
  std::vector<u8> data = read_source(t, i);
  const u64 target = address_at(t, i, target_at);
  // A bad target is the fault of this instruction, not of the wait.
  for (u64 k = 0; k < data.size(); k += bulk_unit) {
    const place checked(t, space::shared, target + k, bulk_unit);
  }
  find_mbarrier(t, space::shared, address_at(t, i, mbarrier_at))
      .complete_after_copy(t, target, std::move(data));
  ++t.world->progress;
}

void copy_to_global(thread& t, const instruction& i) {
  const std::vector<u8> data = read_source(t, i);
  for (u64 k = 0; k < data.size(); k += bulk_unit) {
    place(t, space::global, address_at(t, i, target_at) + k, bulk_unit).write(&data[k]);
  }
}

void take_address(decoder& d) {
  d.address();
  d.append(d.names().constant(d.out().offset));
}

}  // namespace

void decode_bulk_copy(decoder& d) {
  const int group_operation = d.accept_any({".commit_group", ".wait_group"});
  if (group_operation >= 0) {
    if (group_operation == 1) {
      d.accept(".read");
      d.take_literal();
    }
    d.out().run = do_nothing;
    return;
  }
  if (d.accept(".tensor")) throw unsupported{"unknown instruction cp.async.bulk.tensor"};
  const bool to_shared = d.take_space() == space::shared;
  d.take_space();
  d.require(to_shared ? ".mbarrier::complete_tx::bytes" : ".bulk_group");
  d.use_list();
  take_address(d);
  take_address(d);
  d.source(type_of<u32>());
  if (to_shared) take_address(d);
  take_cache_policy(d);
  d.out().run = to_shared ? copy_to_shared : copy_to_global;
}

}  // namespace emulator
