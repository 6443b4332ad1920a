// The names and sites of bindings made on the host. A kernel carries only their numbers.
#pragma once

#include <atomic>
#include <mutex>

#include <faultline/detail/runtime/diagnosis/record.hpp>

namespace faultline::detail {

// Nothing is ever evicted, since a captured graph may hold any number for good.
class binding_table {
 public:
  static constexpr std::size_t capacity = 65536;

  // `file`, `type` and `note` live for good, and are compared by address. The note tells a reader
  // where the bound came from. A binding that has been seen before takes no lock.
  int add(std::string_view name, const char* file, int line, const char* type,
          const char* note = nullptr) {
    const std::size_t hash = std::hash<std::string_view>{}(name) ^ address_of(file) * 31 ^
                             address_of(type) ^ static_cast<std::size_t>(line) << 20;
    bucket& chain = buckets_[hash % buckets_.size()];
    const int known = search(chain, name, file, line, type, note);
    return known != 0 ? known : insert(chain, name, file, line, type, note);
  }

  int retype(int binding, const char* type) {
    if (binding == table_full) return binding;
    const entry& e = lookup(binding);
    return e.type == type ? binding : add(e.name, e.file, e.line, type, e.note);
  }

  FAULTLINE_COLD binding_texts find(int binding) {
    if (binding == table_full)
      return {"(name not kept: over 65536 distinct bindings)", {}, 0, {}, {}};
    const entry& e = lookup(binding);
    return {e.name, view_of(e.file), e.line, view_of(e.type), view_of(e.note)};
  }

  std::mutex mutex;

 private:
  static constexpr int table_full = -1;

  struct entry {
    std::string name;
    const char* file = nullptr;
    const char* type = nullptr;
    const char* note = nullptr;
    int line = 0;
    int number = 0;
    const entry* older = nullptr;  // In the same bucket.
  };
  using bucket = std::atomic<const entry*>;

  static int search(const bucket& chain, std::string_view name, const char* file, int line,
                    const char* type, const char* note) {
    for (const entry* e = chain.load(std::memory_order_acquire); e != nullptr; e = e->older) {
      if (e->file == file && e->line == line && e->type == type && e->note == note &&
          e->name == name)
        return e->number;
    }
    return 0;
  }

  FAULTLINE_COLD int insert(bucket& chain, std::string_view name, const char* file, int line,
                            const char* type, const char* note) {
    const std::scoped_lock lock(mutex);
    if (const int known = search(chain, name, file, line, type, note)) return known;
    if (entries_.size() == capacity) return table_full;
    const int number = static_cast<int>(entries_.size()) + 1;
    entries_.push_back(new entry{std::string(name), file, type, note, line, number, chain.load()});
    chain.store(entries_.back(), std::memory_order_release);
    return number;
  }

  const entry& lookup(int binding) {
    const std::scoped_lock lock(mutex);
    const std::size_t position = static_cast<std::size_t>(binding) - 1;
    return position < entries_.size() ? *entries_[position] : none_;
  }

  std::vector<const entry*> entries_;    // Binding n is entry n - 1, and never changes.
  std::array<bucket, 32749> buckets_{};  // A prime, so that every bit of a hash counts.
  entry none_;
};

}  // namespace faultline::detail
