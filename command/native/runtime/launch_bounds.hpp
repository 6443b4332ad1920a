// Finds the buffers behind a launch's arguments, and fills the parameters of its checked copy.
#pragma once

#include "origin.hpp"
#include "state.hpp"

namespace faultline_run {

class launch_bounds {
 public:
  // `note` is null unless the source of this very launch is known.
  launch_bounds(const known_kernel& kernel, void** arguments, const launch_note* note)
      : kernel_(kernel), described_(*kernel.described), arguments_(arguments), note_(note) {
    std::vector<parameter_slot> slots;
    // Any word of a struct may be a pointer.
    for (int parameter = 0; parameter < static_cast<int>(kernel.parameters.size()); ++parameter) {
      for (int offset = 0; offset + 8 <= described_.parameter_bytes[parameter]; offset += 8) {
        if (word_in({parameter, offset}) != 0) slots.push_back({parameter, offset});
      }
    }
    find_origins(slots);
  }

  launch_bounds(const known_kernel& kernel, void** arguments, const triton_launch& launch)
      : kernel_(kernel),
        described_(*kernel.described),
        arguments_(arguments),
        is_captured_(launch.is_captured) {
    for (int parameter = 0; parameter < static_cast<int>(launch.tensors.size()); ++parameter) {
      const std::optional<known_buffer>& tensor = launch.tensors[parameter];
      if (!tensor) continue;
      const locked_state state;
      const bool by_storage = state->bound_by_storage || tensor->has_a_zero_stride();
      const known_buffer buffer = by_storage ? tensor->widened_to(tensor->storage) : *tensor;
      const address_range allowed = launch.may_reach_storage ? buffer.storage : buffer.range;
      buffers_[{parameter, 0}] = bounded({parameter, 0}, {buffer, allowed, false}, state);
    }
    // An address may also be passed as a number.
    std::vector<parameter_slot> others;
    for (const buffer_request& request : described_.buffers) {
      for (const parameter_slot slot : request.slots) {
        if (word_in(slot) != 0 && buffers_.try_emplace(slot).second) others.push_back(slot);
      }
    }
    if (!others.empty()) find_origins(others);
  }

  std::uint32_t launch_key = 0;  // It goes into each buffer_entry.

  // For the launch log: the arguments that point to known buffers, and then the numbers.
  std::vector<fl::launch_argument> logged_arguments() const {
    std::vector<fl::launch_argument> logged;
    logged.reserve(buffers_.size() + kernel_.parameters.size());
    for (const auto& [slot, known] : buffers_) {
      if (known) logged.push_back(known->logged);
    }
    for (size_t n = 0; n < kernel_.parameters.size(); ++n) {
      const known_parameter& parameter = kernel_.parameters[n];
      if (parameter.number == nullptr || parameter.number->bytes != described_.parameter_bytes[n]) {
        continue;
      }
      fl::launch_argument& argument = logged.emplace_back();
      argument.form = fl::argument_form::number;
      argument.binding_number = fl::process().bindings.add(parameter.name, nullptr, 0, nullptr);
      argument.number = logged_word(*parameter.number, arguments_[n]);
      argument.number_form = parameter.number->form;
    }
    return logged;
  }

  // One for each of the kernel's buffer requests.
  std::vector<buffer_entry> buffers() {
    std::vector<buffer_entry> entries;
    entries.reserve(described_.buffers.size());
    for (const buffer_request& request : described_.buffers) {
      entries.push_back(entry_for(request));
      entries.back().launch = launch_key;
    }
    return entries;
  }

  // A pointer that a kernel loads may equal one of these by chance, so none is certain.
  std::vector<buffer_entry> directory() {
    std::map<std::uint64_t, buffer_entry> by_pointer;
    const auto room = static_cast<size_t>(described_.directory_entries);
    for (const auto& [slot, known] : buffers_) {
      if (known && by_pointer.size() < room) {
        const buffer_entry widened = with_bounds(known->entry, known->with_neighbours);
        buffer_entry& listed = by_pointer.emplace(widened.pointer, widened).first->second;
        listed.launch = launch_key;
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

  // "out, a member of job": the arguments that buffers and directory could not bound.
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
  struct bounded_pointer {
    buffer_entry entry;
    address_range with_neighbours;
    fl::launch_argument logged;
  };

  void find_origins(const std::vector<parameter_slot>& slots) {
    recent_views& views = run_state::this_thread_views();
    launched_pointers pointers;
    for (const parameter_slot slot : slots) {
      pointers.push_back(views.pointer_for(word_in(slot), note_on(slot)));
    }
    look_for_torch_blocks();
    const std::optional<address_range> missed = views.missed_by(pointers, is_cuda_address);
    for (size_t n = 0; n < slots.size(); ++n) {
      const locked_state state;
      const std::optional<chosen_bound> chosen =
          origin_finder(state->known, views, pointers[n], pointers)
              .choose(state->bound_by_storage, missed);
      buffers_[slots[n]] = chosen ? std::optional(bounded(slots[n], *chosen, state)) : std::nullopt;
    }
    views.end_launch(pointers);
  }

  static fl::word logged_word(const number_type& type, const void* argument) {
    fl::word bits = 0;
    std::memcpy(&bits, argument, type.bytes);
    if (type.form == fl::logged_form::single_real) {
      float single = 0;
      std::memcpy(&single, argument, sizeof single);
      const double real = single;
      std::memcpy(&bits, &real, sizeof real);
    }
    const int unused = 64 - 8 * type.bytes;
    const bool has_sign = type.form == fl::logged_form::signed_integer;
    return has_sign ? static_cast<std::int64_t>(bits << unused) >> unused : bits;
  }

  static buffer_entry with_bounds(buffer_entry entry, address_range bounds) {
    entry.low = bounds.begin;
    entry.high = bounds.end();
    return entry;
  }

  std::uint64_t word_in(parameter_slot slot) const {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(arguments_[slot.parameter]) + slot.offset,
                sizeof word);
    return word;
  }

  bool is_cuda_memory(parameter_slot slot) const { return is_cuda_address(word_in(slot)); }

  static bool is_cuda_address(std::uint64_t address) {
    return address != 0 &&
           fl::process().driver.is_cuda_memory(reinterpret_cast<const void*>(address));
  }

  bool is_member(parameter_slot slot) const {
    return described_.parameter_bytes[slot.parameter] > 8;
  }

  std::string name_of(parameter_slot slot) const {
    return (is_member(slot) ? "a member of " : "") + kernel_.parameters[slot.parameter].name;
  }

  argument_note note_on(parameter_slot slot) const {
    argument_note found{};
    for (size_t i = 0; note_ != nullptr && i < note_->argument_count; ++i) {
      if (note_->arguments[i].position == slot.parameter) found = note_->arguments[i];
    }
    // The source shows only a struct's name, and not what its members were made from.
    return is_member(slot) ? argument_note{slot.parameter, found.root, 0, nullptr} : found;
  }

  // A helper may allocate bytes for any type, so those count in what the kernel takes them for.
  known_buffer with_type_of_parameter(known_buffer buffer, parameter_slot slot) const {
    const bool is_allocation = buffer.size_note == from_allocation || buffer.type == nullptr;
    if (!is_allocation || buffer.element_size > 1) return buffer;
    const number_type* const pointee = kernel_.parameters[slot.parameter].pointee;
    buffer.type = pointee != nullptr ? pointee->text : nullptr;
    buffer.element_size = pointee != nullptr ? pointee->bytes : 0;
    return buffer;
  }

  bounded_pointer bounded(parameter_slot slot, const chosen_bound& chosen,
                          const locked_state& state) const {
    const known_buffer buffer = with_type_of_parameter(chosen.buffer, slot);
    const address_range range = buffer.range;
    const std::string parameter = name_of(slot);
    const std::string_view name =
        buffer.source.name[0] != '\0' ? buffer.source.name : std::string_view(parameter);
    const auto binding = [&](bool shows_parameter) {
      return fl::process().bindings.add(
          name, buffer.source.file, buffer.source.line, buffer.type, buffer.size_note,
          shows_parameter && name != parameter ? state->kept(parameter) : nullptr);
    };
    buffer_entry entry{word_in(slot)};
    entry.begin = range.begin;
    entry.bytes = range.bytes;
    entry.binding = binding(true);
    entry.element_size = buffer.element_size;
    const address_range storage = buffer.storage.bytes != 0 ? buffer.storage : range;
    if (buffer.shape.rank != 0 || !(storage == range)) {
      entry.geometry = state->geometries.add(
          {buffer.shape, range.begin - storage.begin, storage.end() - range.end()}, is_captured_);
    }

    fl::launch_argument logged{};
    logged.form = fl::argument_form::bound;
    logged.binding_number = is_member(slot) ? binding(false) : entry.binding;
    const std::int64_t size = std::max(buffer.element_size, 1U);
    fl::set_flat_layout(logged.layout, reinterpret_cast<char*>(range.begin), size,
                        static_cast<std::int64_t>(range.bytes) / size);
    if (buffer.shape.rank != 0) logged.layout.rank = static_cast<int>(buffer.shape.rank);
    std::copy_n(buffer.shape.sizes, buffer.shape.rank, logged.layout.extents);
    return {with_bounds(entry, chosen.origin_is_certain ? range : chosen.with_neighbours),
            chosen.with_neighbours, logged};
  }

  buffer_entry entry_for(const buffer_request& request) {
    const parameter_slot first = request.slots.front();
    buffer_entry entry{word_in(first)};
    if (request.slots.size() == 1 && entry.pointer == 0) {
      entry.binding = fl::process().bindings.add(name_of(first), nullptr, 0, nullptr);
      if (const std::optional<bounded_pointer>& empty_tensor = buffers_[first]) {
        entry = empty_tensor->entry;
      }
      entry.low = null_page_end;
      entry.high = highest_address;
      return entry;
    }
    const bounded_pointer* known = nullptr;
    int known_count = 0;
    for (const parameter_slot slot : request.slots) {
      if (const std::optional<bounded_pointer>& found = buffers_[slot])
        known = &*found, ++known_count;
    }
    if (known_count == 1) return known->entry;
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
  const launch_note* note_ = nullptr;
  bool is_captured_ = false;
  std::map<parameter_slot, std::optional<bounded_pointer>> buffers_;
  std::set<parameter_slot> unbounded_;
};

}  // namespace faultline_run
