// A set whose entries are never changed or removed, so threads share it with no lock.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace faultline_run::operators {

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  const std::uint64_t product = (hash ^ value) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

// An entry's number is never 0. A program that generates code can make entries without end, so once
// the table is nearly full it takes no more.
template <class Entry, unsigned Capacity>
class lasting_table {
 public:
  // The number of the entry that `matches`, which `make` returns if there is none yet. 0 if full.
  template <class Matches, class Make>
  unsigned find_or_add(std::uint64_t hash, Matches matches, Make make) {
    constexpr unsigned most_probes = 32;
    for (unsigned probe = 0; probe < most_probes; ++probe) {
      const unsigned slot = (hash + probe) % Capacity;
      const Entry* found = slots_[slot].load(std::memory_order_acquire);
      if (found == nullptr) {
        const Entry* const made = new Entry(make());
        if (slots_[slot].compare_exchange_strong(found, made)) return slot + 1;
        delete made;
      }
      if (matches(*found)) return slot + 1;
    }
    return 0;
  }

  // Null for 0.
  const Entry* at(unsigned number) const {
    return number - 1 < Capacity ? slots_[number - 1].load(std::memory_order_acquire) : nullptr;
  }

 private:
  std::atomic<const Entry*> slots_[Capacity]{};
};

// A copy that is never freed. Equal texts share it.
inline const char* kept_text(std::string_view text) {
  static lasting_table<std::string, 1U << 15> texts;
  const std::string* const kept = texts.at(texts.find_or_add(
      std::hash<std::string_view>{}(text), [&](const std::string& each) { return each == text; },
      [&] { return std::string(text); }));
  return kept != nullptr ? kept->c_str() : "(a name that was not kept)";
}

}  // namespace faultline_run::operators
