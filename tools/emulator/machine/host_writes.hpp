// Stores on their way to mapped host memory. The device sees them at once; the host sees them
// after the writer's system-scope fence, or when the kernel ends.
#pragma once

#include <map>
#include <set>

#include "support.hpp"

namespace emulator {

class host_writes {
 public:
  void read(const u8* source, void* value, u64 bytes) const;
  // `target` is a host address.
  void write(u64 writer, u64 target, const void* value, u64 bytes);

  void fence(u64 writer);
  void deliver_all();
  // What a dying kernel leaves behind: each word arrives or is lost.
  void deliver_some(random_source& random);

 private:
  // The pending bytes of one aligned 8-byte word.
  struct word {
    u64 writer = 0;
    u8 bytes[8] = {};
    u32 written = 0;  // A bit for each byte.
  };

  static void deliver(u64 address, word& pending);
  void forget(u64 writer, u64 address);

  std::map<u64, word> words_;
  std::map<u64, std::set<u64>> addresses_by_writer_;
};

}  // namespace emulator
