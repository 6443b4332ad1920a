// The slow paths of a memory access.
#include "machine/access.hpp"

namespace emulator {

const region& find_global(const grid& world, u64 address) {
  static constexpr region nothing;
  const region* found = world.config.memory->find(address);
  return found && world.config.memory->can_reach(world.config.device, *found) ? *found : nothing;
}

const region& reach_global(grid& world, u64 address) {
  const region& found = find_global(world, address);
  if (found.bytes != 0) world.reached.insert(found.base);
  return found;
}

void reject_access(fault_kind kind, const char* what, u64 address, u64 bytes) {
  throw fault{kind, join({what, " of ", decimal(bytes), " bytes at ", hexadecimal(address)})};
}

void land_copies(thread& t, std::size_t count) {
  const auto end = t.copies.begin() + static_cast<std::ptrdiff_t>(count);
  for (auto next = t.copies.begin(); next != end; ++next) {
    place(t, space::shared, next->target, next->bytes).write(next->data);
  }
  t.copies.erase(t.copies.begin(), end);
  t.copies_landed += count;
}

}  // namespace emulator
