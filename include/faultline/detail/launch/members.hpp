// Finds the pointers and views inside the structs that are passed to a kernel, by their tags. So
// they may be nested or in arrays, and the user keeps no list of them.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include <faultline/detail/launch/arguments.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class Parameter>
inline constexpr bool may_have_members =
    (stl::is_class_v<Parameter> || stl::is_union_v<Parameter>) && !is_checked_pointer<Parameter> &&
    !is_view<Parameter>;

// Bytes that may be misaligned, as in a packed struct.
template <class T>
T read_from(const char* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

// Each of these two describes the object that starts at `bytes`, and returns its size. It returns 0
// if the `room` bytes from there do not start with such an object.
inline size_t describe_member_pointer(launch_argument& member, char* bytes, size_t room) {
  constexpr size_t binding_at = offsetof(pointer_state, binding);
  if (room < sizeof(pointer_state)) return 0;
  const auto tag = tag_of(read_from<binding_info>(bytes + binding_at));
  if (!tag.is(member_tag::kind::pointer)) return 0;
  const auto state = read_from<pointer_state>(bytes);
  if (!tag.has_checksum(state.checksum())) return 0;
  describe_pointer(member, state);
  member.binding_line = bytes + binding_at + offsetof(binding_info, line);
  member.output_number = tag.output_number();
  return sizeof state;
}

inline size_t describe_member_view(launch_argument& member, char* bytes, size_t room) {
  if (room < sizeof(binding_info)) return 0;
  const auto binding = read_from<binding_info>(bytes);
  const view_type_facts* const type = view_type_of(binding);
  if (type == nullptr || room < type->bytes || !type->read_layout(bytes, member.layout)) return 0;
  member.form = argument_form::bound;
  member.address = member.layout.data;
  member.binding_number = binding.table_number;
  member.binding_line = bytes + offsetof(binding_info, line);
  member.output_number = tag_of(binding).output_number();
  return type->bytes;
}

// Adds an argument to `pieces`, split at its members. `alignment` is that of its type.
inline void add_pieces(std::vector<launch_argument>& pieces, const launch_argument& argument,
                       size_t alignment) {
  pieces.push_back(argument);
  if (argument.form != argument_form::other) return;
  char* const end = as_bytes(argument.address) + argument.bytes;
  const size_t step = alignment < alignof(pointer_state) ? alignment : alignof(pointer_state);
  launch_argument member{};
  member.is_member = member.continues_struct = true;
  for (char* at = as_bytes(argument.address); at < end;) {
    const auto room = static_cast<size_t>(end - at);
    size_t size = describe_member_view(member, at, room);
    if (size == 0) size = describe_member_pointer(member, at, room);
    if (size != 0) {
      launch_argument rest = argument;
      rest.address = at + size;
      rest.bytes = room - size;
      rest.continues_struct = true;
      pieces.back().bytes -= room;
      pieces.insert(pieces.end(), {member, rest});
    }
    at += size != 0 ? size : step;
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
