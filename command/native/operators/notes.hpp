// What the host keeps of recent calls and scans. The device knows them only by their numbers.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "../runtime/call_log.hpp"

namespace faultline_run::operators {

// Never 0, and below 2^31. The numbers of each kind count up, and wrap.
using note_number = std::uint32_t;

// What a graph has captured may run at any later time, so those notes are counted apart.
inline constexpr note_number captured_bit = 1U << 30;
inline bool is_captured(note_number number) { return (number & captured_bit) != 0; }

// The number that came `steps` later, or earlier.
inline note_number stepped(note_number number, int steps) {
  return (number & captured_bit) | (number + steps) % captured_bit;
}

// The driver's queues keep the host within a few thousand launches of the device.
inline constexpr unsigned recent_notes = 1U << 14;
inline constexpr unsigned captured_notes = 1U << 18;

// The names, types and shapes of a call's tensors, as many as fit.
class noted_tensors {
 public:
  void clear() { used_ = left_out_ = 0; }

  void leave_out() { ++left_out_; }

  void add(const tensor_view& tensor) {
    if (used_ + head_words + tensor.rank > most_words) {
      leave_out();
      return;
    }
    const head first{tensor.name, tensor.type, tensor.item, tensor.rank};
    std::memcpy(&words_[used_], &first, sizeof first);
    std::copy_n(tensor.sizes, tensor.rank, &words_[used_ + head_words]);
    used_ += head_words + tensor.rank;
  }

  // The views have no strides and no data.
  template <class Visit>
  void visit(Visit visit) const {
    for (int at = 0; at < used_;) {
      head first{};
      std::memcpy(&first, &words_[at], sizeof first);
      const std::int64_t* const sizes = &words_[at + head_words];
      visit(tensor_view{first.name, first.item, first.type, first.rank, sizes, {}, {}, {}, {}});
      at += head_words + first.rank;
    }
  }

  int left_out() const { return left_out_; }

 private:
  struct head {
    const char* name;
    const char* type;
    int item;
    int rank;
  };

  static constexpr int head_words = sizeof(head) / sizeof(std::int64_t);
  static constexpr int most_words = 44;

  int used_;
  int left_out_;
  std::int64_t words_[most_words + 1];
};

struct call_note {
  note_number number;
  note_number outer;  // The call that this one is inside, or 0.
  unsigned caller;
  int device;
  call_kind kind;
  bool has_logged_launch;  // Whether a launch inside it is in the library's launch log.
  bool was_scanned;        // For the values that its kernel asserts.
  void* stream;
  const char* name;
  const char* model_line;
  noted_tensors tensors;
};

// An element that is out of range.
struct found_element {
  std::uint64_t position;  // In row-major order.
  std::int64_t bits;
};

struct scan_note {
  note_number number;
  note_number call;
  value_range range;
  std::optional<found_element> found_on_host;
  noted_tensors tensor;
};

// Keeps the newest notes of each kind. Its memory is touched only as it is used.
template <class Note>
class note_ring {
 public:
  // Only its number is set.
  Note& add(bool captured) {
    note_number number = 0;
    while (number % captured_bit == 0) {
      number = (++counts_[captured] % captured_bit) | (captured ? captured_bit : 0);
    }
    Note& note = slot_of(number);
    note.number = number;
    return note;
  }

  note_number newest(bool captured) const {
    return (counts_[captured] % captured_bit) | (captured ? captured_bit : 0);
  }

  // Null if a newer note has taken its place.
  Note* at(note_number number) const {
    Note& note = slot_of(number);
    return number % captured_bit != 0 && note.number == number ? &note : nullptr;
  }

  // A copy, since other threads go on adding notes.
  std::optional<Note> find(note_number number) const {
    const Note* const note = at(number);
    if (note == nullptr) return std::nullopt;
    const Note copy = *note;
    std::atomic_thread_fence(std::memory_order_acquire);
    return at(number) != nullptr ? std::optional(copy) : std::nullopt;
  }

 private:
  Note& slot_of(note_number number) const {
    return notes_[is_captured(number) ? recent_notes + number % captured_notes
                                      : number % recent_notes];
  }

  Note* notes_ = static_cast<Note*>(std::calloc(recent_notes + captured_notes, sizeof(Note)));
  std::atomic<note_number> counts_[2]{};
};

}  // namespace faultline_run::operators
