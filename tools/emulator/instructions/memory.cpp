// Loads, stores and fences.
#include "instructions/cache_hints.hpp"
#include "instructions/ordering.hpp"
#include "instructions/symbols.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

// A named .param is at a fixed place in the frame, and its bounds are checked when it is decoded.
u8* parameter_bytes(const thread& t, slot variable, s64 offset) {
  return reinterpret_cast<u8*>(t.slots + variable) + offset;
}

template <class T, u32 Count, bool InFrame>
struct load {
  static void run(thread& t, const instruction& i) {
    T values[Count];
    const slot base = i.operand[Count];
    if constexpr (InFrame) {
      std::memcpy(values, parameter_bytes(t, base, i.offset), sizeof values);
    } else {
      place(t, i.mode.memory, t.get<u64>(base) + i.offset, sizeof values).read(values);
    }
    for (u32 k = 0; k < Count; ++k) t.set(i.operand[k], values[k]);
  }
};

// The variant says whether the store releases at system scope.
template <class T, u32 Count, bool InFrame>
struct store {
  static void run(thread& t, const instruction& i) {
    T values[Count];
    for (u32 k = 0; k < Count; ++k) values[k] = t.get<T>(i.operand[k + 1]);
    const slot base = i.operand[0];
    if constexpr (InFrame) {
      std::memcpy(parameter_bytes(t, base, i.offset), values, sizeof values);
    } else {
      if (i.mode.variant) fence_system(t);
      place(t, i.mode.memory, t.get<u64>(base) + i.offset, sizeof values).write(values);
    }
  }
};

// Eight words are too many for an instruction's operands, so they are in its list.
constexpr u32 wide_count = 8;

void load_wide(thread& t, const instruction& i) {
  u32 values[wide_count];
  place(t, i.mode.memory, t.get<u64>(i.operand[0]) + i.offset, sizeof values).read(values);
  for (u32 k = 0; k < wide_count; ++k) t.set((*i.list)[k], values[k]);
}

void store_wide(thread& t, const instruction& i) {
  u32 values[wide_count];
  for (u32 k = 0; k < wide_count; ++k) values[k] = t.get<u32>((*i.list)[k]);
  if (i.mode.variant) fence_system(t);
  place(t, i.mode.memory, t.get<u64>(i.operand[0]) + i.offset, sizeof values).write(values);
}

struct access_shape {
  const type* element;
  u32 count;
  bool in_frame = false;
};

template <template <class, u32, bool> class Access, class T>
handler choose_count(u32 count, bool in_frame) {
  switch (count) {
    case 1: return in_frame ? Access<T, 1, true>::run : Access<T, 1, false>::run;
    case 2: return in_frame ? Access<T, 2, true>::run : Access<T, 2, false>::run;
    case 4: return in_frame ? Access<T, 4, true>::run : Access<T, 4, false>::run;
    default: throw unsupported{"unsupported vector length"};
  }
}

template <template <class, u32, bool> class Access, class T8, class T16, class T32>
handler choose(const access_shape& shape) {
  switch (shape.element->bits) {
    case 8: return choose_count<Access, T8>(shape.count, shape.in_frame);
    case 16: return choose_count<Access, T16>(shape.count, shape.in_frame);
    case 32: return choose_count<Access, T32>(shape.count, shape.in_frame);
    default:
      return choose_count<Access, u64>(shape.count * shape.element->bits / 64, shape.in_frame);
  }
}

access_shape take_shape(decoder& d) {
  d.take_space();
  take_cache_modifiers(d);
  const u32 count = d.take_vector_length();
  if (count == wide_count) return {&d.take_type(".b32 .u32 .s32 .f32"), count};
  return {&d.take_type(join({".b8 .u8 .s8 .b16 .b32 .b64 .b128 .f32 .f64 ", integer_types})),
          count};
}

void take_address(decoder& d, access_shape& shape) {
  const std::vector<ptx::term>& terms = d.peek_operand().terms;
  const ptx::variable* named = terms.empty() ? nullptr : d.names().find(terms[0].name);
  shape.in_frame = named && named->home == space::param;
  if (!shape.in_frame) {
    d.address();
    return;
  }
  if (shape.count == wide_count) throw unsupported{"unsupported vector length"};
  const u64 offset = d.take_operand(ptx::operand::shape::address).terms[0].value;
  if (offset > named->bytes || shape.count * shape.element->bytes() > named->bytes - offset) {
    throw unsupported{join({"undefined behaviour: an access outside the parameter ", named->name})};
  }
  d.out().offset = static_cast<s64>(offset);
  d.append(d.names().storage(*named).first);
}

void decode_load(decoder& d) {
  take_ordering(d);
  d.accept(".nc");
  access_shape shape = take_shape(d);
  if (shape.count == wide_count) d.use_list();
  d.destinations(shape.count, *shape.element);
  d.end_list();
  take_address(d, shape);
  take_cache_policy(d);
  if (shape.count == wide_count) {
    d.out().run = load_wide;
  } else {
    d.out().run = shape.element->is_signed() ? choose<load, s8, s16, s32>(shape)
                                             : choose<load, u8, u16, u32>(shape);
  }
}

void decode_store(decoder& d) {
  d.out().mode.variant = take_ordering(d);
  access_shape shape = take_shape(d);
  take_address(d, shape);
  if (shape.count == wide_count) d.use_list();
  d.sources(shape.count, *shape.element);
  take_cache_policy(d);
  d.out().run = shape.count == wide_count ? store_wide : choose<store, u8, u16, u32>(shape);
}

void fence(thread& t, const instruction& i) {
  if (i.mode.variant) fence_system(t);
}

void decode_fence(decoder& d) {
  if (d.accept(".proxy")) {  // Copies and ordinary accesses see the same memory here.
    if (d.require_any({".async", ".alias"}) == 0) d.take_space();
    d.out().run = do_nothing;
    return;
  }
  d.accept(".mbarrier_init");
  const bool releases = d.accept_any({".acquire", ".release", ".acq_rel", ".sc"}) != 0;
  const bool system_scope = d.require_any({".sys", ".gpu", ".gl", ".cluster", ".cta"}) == 0;
  d.out().mode.variant = releases && system_scope;
  d.out().run = fence;
}

}  // namespace

opcodes memory_opcodes() {
  return {
      {"ld", decode_load},     {"ldu", decode_load},     {"st", decode_store},
      {"fence", decode_fence}, {"membar", decode_fence},
  };
}

}  // namespace emulator
