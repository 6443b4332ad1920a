// Holds back, delivers and loses the device's stores to mapped host memory.
#include "machine/host_writes.hpp"

namespace emulator {
namespace {

// Another host thread may be watching, so aligned words of up to 8 bytes move in one piece.
template <class Word>
bool store_whole(u64 address, const u8* bytes, u32 written, u32& offset) {
  const u64 all = low_bits(sizeof(Word));
  if (offset % sizeof(Word) != 0 || (written >> offset & all) != all) return false;
  Word value;
  std::memcpy(&value, bytes + offset, sizeof value);
  __atomic_store_n(reinterpret_cast<Word*>(address + offset), value, __ATOMIC_RELEASE);
  offset += sizeof(Word);
  return true;
}

template <class Word>
bool load_whole(const u8* source, void* value, u64 bytes) {
  if (bytes != sizeof(Word)) return false;
  const Word loaded = __atomic_load_n(reinterpret_cast<const Word*>(source), __ATOMIC_ACQUIRE);
  std::memcpy(value, &loaded, sizeof loaded);
  return true;
}

}  // namespace

void host_writes::read(const u8* source, void* value, u64 bytes) const {
  if (!load_whole<u64>(source, value, bytes) && !load_whole<u32>(source, value, bytes) &&
      !load_whole<u16>(source, value, bytes)) {
    std::memcpy(value, source, bytes);
  }
  for (u64 k = 0; k < bytes; ++k) {
    const u64 address = reinterpret_cast<u64>(source + k);
    const auto found = words_.find(address / 8 * 8);
    if (found != words_.end() && (found->second.written >> address % 8 & 1)) {
      static_cast<u8*>(value)[k] = found->second.bytes[address % 8];
    }
  }
}

void host_writes::write(u64 writer, u64 target, const void* value, u64 bytes) {
  for (u64 k = 0; k < bytes; ++k) {
    const u64 address = target + k;
    word& pending = words_[address / 8 * 8];
    if (pending.writer != writer && pending.written != 0) {
      deliver(address / 8 * 8, pending);
      forget(pending.writer, address / 8 * 8);
    }
    if (pending.written == 0) addresses_by_writer_[writer].insert(address / 8 * 8);
    pending.writer = writer;
    pending.bytes[address % 8] = static_cast<const u8*>(value)[k];
    pending.written |= 1U << address % 8;
  }
}

// Otherwise a grid of threads that all store to one word would leave an entry each.
void host_writes::forget(u64 writer, u64 address) {
  std::set<u64>& addresses = addresses_by_writer_[writer];
  addresses.erase(address);
  if (addresses.empty()) addresses_by_writer_.erase(writer);
}

void host_writes::deliver(u64 address, word& pending) {
  for (u32 offset = 0; offset < 8;) {
    const bool stored = store_whole<u64>(address, pending.bytes, pending.written, offset) ||
                        store_whole<u32>(address, pending.bytes, pending.written, offset) ||
                        store_whole<u16>(address, pending.bytes, pending.written, offset) ||
                        store_whole<u8>(address, pending.bytes, pending.written, offset);
    if (!stored) ++offset;
  }
  pending.written = 0;
}

void host_writes::fence(u64 writer) {
  for (const u64 address : addresses_by_writer_[writer]) deliver(address, words_[address]);
  addresses_by_writer_.erase(writer);
}

void host_writes::deliver_all() {
  while (!addresses_by_writer_.empty()) fence(addresses_by_writer_.begin()->first);
}

void host_writes::deliver_some(random_source& random) {
  for (const auto& [writer, addresses] : addresses_by_writer_) {
    for (const u64 address : addresses) {
      if (random.below(2)) deliver(address, words_[address]);
    }
  }
}

}  // namespace emulator
