// The names and sites of bindings made on the host. A kernel carries only their numbers.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include <faultline/detail/host/decode.hpp>

namespace faultline::detail {

// Nothing is ever evicted, since a captured graph may hold any number for good.
class binding_table {
 public:
  static constexpr std::size_t capacity = 65536;

  // `file` and `type` are literals.
  int add(std::string_view name, const char* file, int line, const char* type) {
    const std::size_t hash = std::hash<std::string_view>{}(name) ^ address_of(file) * 31 ^
                             address_of(type) ^ static_cast<std::size_t>(line) << 20;
    const std::scoped_lock lock(mutex);
    for (auto [at, end] = numbers_.equal_range(hash); at != end; ++at) {
      const entry& e = entries_[static_cast<std::size_t>(at->second) - 1];
      if (e.file == file && e.line == line && e.type == type && e.name == name) return at->second;
    }
    if (entries_.size() == capacity) return table_full;
    entries_.push_back({std::string(name), file, type, line});
    return numbers_.emplace(hash, static_cast<int>(entries_.size()))->second;
  }

  int retype(int binding, const char* type) {
    if (binding == table_full) return binding;
    const entry& e = lookup(binding);
    return add(e.name, e.file, e.line, type);
  }

  identity find(int binding) {
    if (binding == table_full) return {"(name not kept: over 65536 distinct bindings)", {}, 0, {}};
    const entry& e = lookup(binding);
    return {e.name, view_of(e.file), e.line, view_of(e.type)};
  }

  std::mutex mutex;

 private:
  static constexpr int table_full = -1;

  struct entry {
    std::string name;
    const char* file = nullptr;
    const char* type = nullptr;
    int line = 0;
  };

  const entry& lookup(int binding) {
    const std::scoped_lock lock(mutex);
    const std::size_t position = static_cast<std::size_t>(binding) - 1;
    return position < entries_.size() ? entries_[position] : none_;
  }

  std::deque<entry> entries_;  // Binding n is entry n - 1, and never moves.
  std::unordered_multimap<std::size_t, int> numbers_;
  entry none_;
};

}  // namespace faultline::detail
