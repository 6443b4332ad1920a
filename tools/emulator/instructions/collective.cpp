// Barriers, shuffles, votes, matches and reductions: instructions that threads complete together.
// Lanes may meet from different places in the code, so each has its own instruction's operands.
#include "instructions/decoder.hpp"
#include "instructions/symbols.hpp"
#include "machine/synchronise.hpp"

namespace emulator {
namespace {

template <class T>
T operand(const thread& t, int k) {
  return t.get<T>(t.current().operand[k]);
}

template <class T>
void set_operand(const thread& t, int k, T value) {
  t.set(t.current().operand[k], value);
}

const thread& first_of(const warp& w, u32 lanes) { return w.lanes[__builtin_ctz(lanes)]; }

// Waits for the lanes in the mask, which is the given operand.
template <collective Complete, int MaskOperand>
void meet_mask(thread& t, const instruction& i) {
  meet(t, {Complete, t.get<u32>(i.operand[MaskOperand]), i.mode.variant});
}

enum shuffle_mode : u8 { up, down, butterfly, indexed };

void shuffle(warp& w, u32 lanes) {
  u32 offered[warp_size];
  for (u32 lane = 0; lane < warp_size; ++lane) {
    offered[lane] = lanes >> lane & 1 ? operand<u32>(w.lanes[lane], 2) : static_cast<u32>(poison);
  }
  for_each_bit(lanes, [&](u32 number) {
    const thread& t = w.lanes[number];
    const int lane = static_cast<int>(number);
    const int b = operand<s32>(t, 3) & 31;
    const int segment = operand<s32>(t, 4) >> 8 & 31;
    const int bound = (lane & segment) | (operand<s32>(t, 4) & 31 & ~segment);
    const int sources[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    const int source = sources[t.current().mode.variant];
    const bool valid = t.current().mode.variant == up ? source >= bound : source <= bound;
    set_operand(t, 0, offered[valid ? source : lane]);
    set_operand(t, 1, valid);
  });
}

void decode_shuffle(decoder& d) {
  d.require(".sync");
  d.out().mode.variant = static_cast<u8>(d.require_any({".up", ".down", ".bfly", ".idx"}));
  const type& as = d.take_type(".b32");
  d.destination_pair();
  for (int k = 0; k < 4; ++k) d.source(as);
  d.out().run = meet_mask<shuffle, 5>;
}

void vote(warp& w, u32 lanes) {
  u32 ayes = 0;
  for_each_bit(lanes, [&](u32 lane) {
    const thread& t = w.lanes[lane];
    if (operand<bool>(t, 1) != t.current().mode.negated) ayes |= 1U << lane;
  });
  const u32 results[] = {ayes, ayes == lanes, ayes != 0, ayes == lanes || ayes == 0};
  const u32 result = results[first_of(w, lanes).current().mode.variant];
  for_each_bit(lanes, [&](u32 lane) { set_operand(w.lanes[lane], 0, result); });
}

void decode_vote(decoder& d) {
  d.require(".sync");
  const int kind = d.require_any({".ballot", ".all", ".any", ".uni"});
  d.out().mode.variant = static_cast<u8>(kind);
  d.take_type(kind == 0 ? ".b32" : ".pred");
  d.destination();
  d.predicate();
  d.source(type_of<u32>());
  d.out().run = meet_mask<vote, 2>;
}

template <class T>
void match(warp& w, u32 lanes) {
  u32 peers[warp_size] = {};
  for_each_bit(lanes, [&](u32 lane) {
    for_each_bit(lanes, [&](u32 other) {
      if (operand<T>(w.lanes[lane], 2) == operand<T>(w.lanes[other], 2)) peers[lane] |= 1U << other;
    });
  });
  for_each_bit(lanes, [&](u32 lane) {
    const thread& t = w.lanes[lane];
    const bool wants_all = t.current().mode.variant == 1;
    set_operand(t, 0, wants_all && peers[lane] != lanes ? 0 : peers[lane]);
    set_operand(t, 1, peers[lane] == lanes);
  });
}

void decode_match(decoder& d) {
  d.require(".sync");
  d.out().mode.variant = static_cast<u8>(d.require_any({".any", ".all"}));
  const type& as = d.take_type(".b32 .b64");
  d.destination_pair();
  d.source(as);
  d.source(type_of<u32>());
  d.out().run = as.bits == 32 ? meet_mask<match<u32>, 3> : meet_mask<match<u64>, 3>;
}

template <class T>
void reduce(warp& w, u32 lanes) {
  const thread& first = first_of(w, lanes);
  s64 total = operand<T>(first, 1);
  for_each_bit(lanes & (lanes - 1), [&](u32 lane) {
    const s64 a = operand<T>(w.lanes[lane], 1);
    const s64 results[] = {
        total + a, a < total ? a : total, a > total ? a : total, total & a, total | a, total ^ a};
    total = results[first.current().mode.variant];
  });
  for_each_bit(lanes, [&](u32 lane) { set_operand(w.lanes[lane], 0, total); });
}

void decode_reduce(decoder& d) {
  d.require(".sync");
  d.out().mode.variant =
      static_cast<u8>(d.require_any({".add", ".min", ".max", ".and", ".or", ".xor"}));
  const type& as = d.take_type(".b32 .u32 .s32");
  d.destination();
  d.source(as);
  d.source(as);
  d.out().run = as.is_signed() ? meet_mask<reduce<s32>, 2> : meet_mask<reduce<u32>, 2>;
}

// The operands are the elected lane, whether it is this one, and the mask.
void elect(warp& w, u32 lanes) {
  const u32 leader = first_of(w, lanes).lane();
  for_each_bit(lanes, [&](u32 lane) {
    set_operand(w.lanes[lane], 0, leader);
    set_operand(w.lanes[lane], 1, lane == leader);
  });
}

void decode_elect(decoder& d) {
  d.require(".sync");
  d.destination_pair();
  d.source(type_of<u32>());
  d.out().run = meet_mask<elect, 2>;
}

// Nothing obliges lanes to run together between collectives, and here they never do.
void active_mask(thread& t, const instruction& i) { t.set(i.operand[0], 1U << t.lane()); }

void decode_active_mask(decoder& d) {
  d.take_type(".b32");
  d.destination();
  d.out().run = active_mask;
}

void nothing_more(warp&, u32) {}

// The operands of a barrier are a result, its number, a thread count and a predicate.
template <bool Wait>
void warp_arrives(warp& w, u32 lanes) {
  const thread& t = first_of(w, lanes);
  const u32 number = operand<u32>(t, 1);
  const u32 expected = operand<u32>(t, 2);
  if (number >= std::size(t.home->barriers) || expected % warp_size != 0) {
    throw unsupported{"undefined behaviour: a barrier's number or thread count is invalid"};
  }
  arrive(w, number, expected, Wait);
}

template <bool Wait>
void meet_at_barrier(thread& t, const instruction& i) {
  meet(t, {warp_arrives<Wait>, ~0U, t.get<u32>(i.operand[1]) << 8 | i.mode.variant});
}

void decode_barrier(decoder& d) {
  if (d.accept(".warp")) {
    d.require(".sync");
    d.source(type_of<u32>());
    d.out().run = meet_mask<nothing_more, 0>;
    return;
  }
  if (d.accept(".cluster")) throw unsupported{"unknown instruction barrier.cluster"};
  d.accept(".cta");
  d.accept(".aligned");
  const int kind = d.require_any({".arrive", ".sync", ".red"});
  const bool reduces = kind == 2;
  if (reduces) {
    d.out().mode.variant = static_cast<u8>(1 + d.require_any({".popc", ".and", ".or"}));
    d.take_type(".u32 .pred");
    d.destination();
  } else {
    d.append(d.names().sink());
  }
  d.source(type_of<u32>());
  const bool counted = d.operands_left() > (reduces ? 1 : 0);
  counted ? d.source(type_of<u32>()) : d.append(d.names().constant(0));
  if (reduces) d.predicate();
  d.out().run = kind == 0 ? meet_at_barrier<false> : meet_at_barrier<true>;
}

}  // namespace

opcodes collective_opcodes() {
  return {
      {"shfl", decode_shuffle}, {"vote", decode_vote},       {"match", decode_match},
      {"redux", decode_reduce}, {"elect", decode_elect},     {"activemask", decode_active_mask},
      {"bar", decode_barrier},  {"barrier", decode_barrier},
  };
}

}  // namespace emulator
