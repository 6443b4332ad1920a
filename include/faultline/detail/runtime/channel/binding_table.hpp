// The names and source lines of the bindings made on the host. A kernel cannot read the host's
// strings, so it carries a binding's number in this table, and a report looks that up.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <faultline/detail/runtime/diagnosis/record.hpp>

namespace faultline::detail {

// Entries are never removed or changed, since a captured graph may hold any number for ever.
//
// There are two mutexes, and adding a new entry takes both. Repeating a known binding, as a hot
// loop does, takes only the first, and reporting takes only the second. So a signal handler that
// aborts or exits in the middle of that loop still gets its report.
class binding_table {
 public:
  static constexpr std::size_t capacity = 65536;

  // Returns the binding's number, which is the same for the same arguments. Every text but the
  // name must never be freed, and is compared by address. The note becomes fault::bound_note.
  int add(std::string_view name, const char* file, int line, const char* type,
          const char* note = nullptr, const char* parameter = nullptr) {
    const basic_entry<std::string_view> wanted{name, file, type, note, parameter, line};
    const std::scoped_lock lock(numbers_mutex_);
    const auto known = numbers_.find(wanted);
    return known != numbers_.end() ? known->second : insert(wanted);
  }

  // Returns the number of the same binding with another element type.
  int retype(int binding, const char* type) {
    if (binding == table_full) return binding;
    const entry& e = lookup(binding, numbers_mutex_);
    return e.type == type ? binding : add(e.name, e.file, e.line, type, e.note, e.parameter);
  }

  // The texts are all empty for a number that is not in the table, such as 0.
  FAULTLINE_COLD binding_texts find(int binding) {
    if (binding == table_full)
      return {"(name not kept: over 65536 distinct bindings)", {}, 0, {}, {}};
    const entry& e = lookup(binding, entries_mutex_);
    return {e.name,          view_of(e.file), e.line,
            view_of(e.type), view_of(e.note), view_of(e.parameter)};
  }

  // The table is locked during a fork, so that the child gets it whole.
  void lock() { numbers_mutex_.lock(), entries_mutex_.lock(); }
  void unlock() { entries_mutex_.unlock(), numbers_mutex_.unlock(); }

 private:
  static constexpr int table_full = -1;

  // The table owns its names. A search only views one, so that it allocates nothing.
  template <class Name>
  struct basic_entry {
    Name name;
    const char* file = nullptr;
    const char* type = nullptr;
    const char* note = nullptr;
    const char* parameter = nullptr;
    int line = 0;

    template <class OtherName>
    bool operator<(const basic_entry<OtherName>& other) const {
      if (line != other.line) return line < other.line;
      if (file != other.file) return address_of(file) < address_of(other.file);
      if (type != other.type) return address_of(type) < address_of(other.type);
      if (note != other.note) return address_of(note) < address_of(other.note);
      if (parameter != other.parameter) return address_of(parameter) < address_of(other.parameter);
      return name < other.name;
    }
  };
  using entry = basic_entry<std::string>;

  // The caller holds numbers_mutex_.
  FAULTLINE_COLD int insert(const basic_entry<std::string_view>& added) {
    if (entries_.size() == capacity) return table_full;
    const int number = static_cast<int>(entries_.size()) + 1;
    const entry copy{std::string(added.name), added.file, added.type, added.note,
                     added.parameter,         added.line};
    const entry& kept = numbers_.insert({copy, number}).first->first;
    const std::scoped_lock lock(entries_mutex_);
    entries_.push_back(&kept);
    return number;
  }

  // Either mutex is enough to read entries_, since a writer holds both.
  const entry& lookup(int binding, std::mutex& mutex) {
    const std::scoped_lock lock(mutex);
    const std::size_t position = static_cast<std::size_t>(binding) - 1;
    return position < entries_.size() ? *entries_[position] : empty_entry_;
  }

  std::mutex numbers_mutex_;
  std::map<entry, int, std::less<>> numbers_;
  std::mutex entries_mutex_;
  std::vector<const entry*> entries_;  // The keys of numbers_. Binding n is at position n - 1.
  entry empty_entry_;
};

}  // namespace faultline::detail
