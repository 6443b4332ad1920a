// Finds the buffers behind a launch's arguments, and fills the parameters of its checked copy.
#pragma once

#include "state.hpp"

namespace faultline_run {

inline constexpr const char* from_allocation = "inferred from the size that was allocated";
inline constexpr const char* from_storage = "inferred from the tensor's storage";
inline constexpr const char* from_span = "inferred from the tensor's shape and strides";

class launch_bounds {
 public:
  // `note` is null unless the source of this very launch is known.
  launch_bounds(const known_kernel& kernel, void** arguments, const launch_note* note)
      : kernel_(kernel), described_(*kernel.described), arguments_(arguments), note_(note) {
    // Any word of a struct may be a pointer.
    for (int parameter = 0; parameter < static_cast<int>(described_.parameter_bytes.size());
         ++parameter) {
      for (int offset = 0; offset + 8 <= described_.parameter_bytes[parameter]; offset += 8) {
        buffer_in({parameter, offset});
      }
    }
  }

  // The arguments that point to known buffers, for the launch log.
  std::vector<fl::launch_argument> logged_arguments() const {
    std::vector<fl::launch_argument> logged;
    for (const auto& [slot, known] : buffers_) {
      if (!known) continue;
      const buffer_entry& entry = known->entry;
      const std::int64_t size = std::max(entry.element_size, 1U);
      fl::launch_argument& argument = logged.emplace_back();
      argument.form = fl::argument_form::bound;
      argument.binding_number = entry.binding;
      fl::set_flat_layout(argument.layout, reinterpret_cast<char*>(entry.begin), size,
                          static_cast<std::int64_t>(entry.bytes) / size);
    }
    return logged;
  }

  std::vector<char> table() {
    std::vector<char> bytes(std::max(described_.table_bytes, 16));
    std::vector<buffer_entry> entries;
    for (const buffer_request& request : described_.buffers) {
      entries.push_back(entry_for(request));
      std::memcpy(&bytes[request.table_offset], &entries.back(), sizeof(buffer_entry));
    }
    for (const window_request& request : described_.windows) {
      const address_window window = window_for(request, entries[request.buffer]);
      std::memcpy(&bytes[request.table_offset], &window, sizeof window);
    }
    return bytes;
  }

  // A pointer that a kernel loads may equal one of these by chance, so none is certain.
  std::vector<buffer_entry> directory() {
    std::map<std::uint64_t, buffer_entry> by_pointer;
    const auto room = static_cast<size_t>(described_.directory_entries);
    for (const auto& [slot, known] : buffers_) {
      if (known && by_pointer.size() < room) {
        const buffer_entry widened = with_bounds(known->entry, known->with_neighbours);
        buffer_entry& listed = by_pointer.emplace(widened.pointer, widened).first->second;
        listed.low = std::min(listed.low, widened.low);
        listed.high = std::max(listed.high, widened.high);
      } else if (described_.indexes_parameters && is_cuda_memory(slot)) {
        unbounded_.insert(slot);
      }
    }
    std::vector<buffer_entry> sorted;
    sorted.reserve(room + 1);
    for (const auto& [pointer, entry] : by_pointer) sorted.push_back(entry);
    sorted.resize(room + 1);
    return sorted;
  }

  // "out, a member of job": the arguments that table and directory could not bound.
  std::string unbounded_arguments() const {
    std::string text;
    int last = -1;
    for (const parameter_slot& slot : unbounded_) {
      // Such a struct may be a view, whose pointer has a bound of its own.
      if (is_member(slot) && kernel_.module->notes.uses_faultline_types) continue;
      if (std::exchange(last, slot.parameter) == slot.parameter) continue;
      text += (text.empty() ? "" : ", ") + name_of(slot);
    }
    return text;
  }

 private:
  struct known_buffer {
    buffer_entry entry;
    address_range with_neighbours;
  };

  static buffer_entry with_bounds(buffer_entry entry, address_range bounds) {
    entry.low = bounds.begin;
    entry.high = end_of(bounds);
    return entry;
  }

  static address_window window_for(const window_request& request, const buffer_entry& entry) {
    constexpr address_window empty{1, 0};
    const auto clamped = [](__int128_t address) {
      return static_cast<std::uint64_t>(std::clamp<__int128_t>(address, 0, highest_address));
    };
    if (entry.pointer % request.alignment != 0) return empty;
    // With no bound, a base that has wrapped is allowed too.
    if (entry.low == 0 && entry.high == highest_address) return {0, highest_address};
    return {clamped(__int128_t{entry.low} - request.first),
            clamped(__int128_t{entry.high} - request.end)};
  }

  std::uint64_t word_in(parameter_slot slot) const {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(arguments_[slot.parameter]) + slot.offset,
                sizeof word);
    return word;
  }

  bool is_cuda_memory(parameter_slot slot) const {
    return word_in(slot) != 0 &&
           fl::process().driver.is_cuda_memory(reinterpret_cast<const void*>(word_in(slot)));
  }

  bool is_member(parameter_slot slot) const {
    return described_.parameter_bytes[slot.parameter] > 8;
  }

  std::string name_of(parameter_slot slot) const {
    return (is_member(slot) ? "a member of " : "") + kernel_.parameter_names[slot.parameter];
  }

  argument_note note_on(parameter_slot slot) const {
    for (size_t i = 0; note_ != nullptr && i < note_->argument_count && !is_member(slot); ++i) {
      if (note_->arguments[i].position == slot.parameter) return note_->arguments[i];
    }
    return {};
  }

  const std::optional<known_buffer>& buffer_in(parameter_slot slot) {
    const auto [known, is_new] = buffers_.try_emplace(slot);
    const std::uint64_t pointer = word_in(slot);
    if (!is_new || pointer == 0) return known->second;
    const locked_state state;
    const std::optional<chosen_bound> chosen = state->ranges.choose(pointer, note_on(slot));
    if (!chosen) return known->second;

    const known_range& range = chosen->range;
    const bool by_span = range.is_tensor && !state->bound_by_storage;
    const address_range bound = by_span ? range.bound : range.storage;
    const char* const whole = range.is_tensor ? from_storage : from_allocation;
    const auto& [name, file, line] = range.source;
    const auto saturated = [](std::uint64_t bytes) {
      return static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, UINT32_MAX));
    };
    buffer_entry entry{pointer};
    entry.begin = bound.begin;
    entry.bytes = bound.bytes;
    entry.storage_before = saturated(bound.begin - range.storage.begin);
    entry.storage_after = saturated(end_of(range.storage) - end_of(bound));
    entry.binding =
        fl::process().bindings.add(name[0] != '\0' ? name : name_of(slot), file, line, range.type,
                                   by_span && !range.is_cut_short ? from_span : whole);
    entry.element_size = range.element_size;
    const address_range widened = hull(bound, chosen->with_neighbours);
    return known->second = known_buffer{
               with_bounds(entry, chosen->origin_is_certain ? bound : widened), widened};
  }

  buffer_entry entry_for(const buffer_request& request) {
    const parameter_slot first = request.slots.front();
    buffer_entry entry{word_in(first)};
    if (request.slots.size() == 1 && entry.pointer == 0) {
      entry.low = null_page_end;
      entry.binding = fl::process().bindings.add(name_of(first), nullptr, 0, nullptr);
      return entry;
    }
    std::vector<const known_buffer*> known;
    for (const parameter_slot slot : request.slots) {
      if (const std::optional<known_buffer>& buffer = buffer_in(slot)) known.push_back(&*buffer);
    }
    if (known.size() == 1) return known.front()->entry;
    for (const parameter_slot slot : request.slots) {
      // A member that the kernel never uses may hold anything.
      if ((request.slots.size() == 1 && !is_member(slot)) || is_cuda_memory(slot))
        unbounded_.insert(slot);
    }
    entry.binding = fl::process().bindings.add(name_of(first), nullptr, 0, nullptr);
    return entry;
  }

  const known_kernel& kernel_;
  const described_kernel& described_;
  void** arguments_;
  const launch_note* note_;
  std::map<parameter_slot, std::optional<known_buffer>> buffers_;
  std::set<parameter_slot> unbounded_;
};

}  // namespace faultline_run
