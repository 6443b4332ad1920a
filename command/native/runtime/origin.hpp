// Chooses the buffer that bounds one pointer of a launch.
#pragma once

#include "allocations.hpp"
#include "recent_views.hpp"

namespace faultline_run {

struct chosen_bound {
  known_buffer buffer;
  // A pointer such as `x - 1` or `x + n` may really belong to a neighbour of the buffer that it
  // points into. This takes in those, for when its origin is not certain.
  address_range with_neighbours;
  bool origin_is_certain;
};

class origin_finder {
 public:
  // `pointer` is an element of `pointers`.
  origin_finder(allocations& known, const recent_views& views, const launched_pointer& pointer,
                const launched_pointers& pointers)
      : views_(views),
        pointer_(pointer),
        pointers_(pointers),
        origin_(pointer.origin),
        named_(pointer.named),
        near_(known.around(named_ != nullptr ? named_->tensor.range.begin : origin_)) {}

  // `missed` is from recent_views::missed_by.
  std::optional<chosen_bound> choose(bool by_storage, std::optional<address_range> missed) const {
    const recent_view* const view = named_ != nullptr ? named_ : furthest_view(true);
    if (view != nullptr && view->tensor.storage.bytes != 0)
      by_storage |= view->tensor.has_a_zero_stride();
    const std::optional<known_buffer> buffer =
        view != nullptr && !by_storage ? view->tensor : storage_of(view);
    if (!buffer) return std::nullopt;
    address_range widened = hull(buffer->range, others_at_origin(view != nullptr));
    const bool starts_a_buffer = origin_ == buffer->range.begin || starts_a_view();
    if (!starts_a_buffer) widened = hull(widened, next_above().value_or(widened));
    if (missed && (view == nullptr || !starts_a_buffer)) widened = hull(widened, *missed);
    return chosen_bound{*buffer, widened, named_ != nullptr || names_its_allocation()};
  }

 private:
  // A view is left out once its memory has been freed.
  const recent_view* furthest_view(bool must_be_origin) const {
    const recent_view* furthest = nullptr;
    for (const recent_view& view : views_.all) {
      const address_range range = view.tensor.range;
      if (!range.holds(origin_) ||
          (must_be_origin && !views_.accounts_for(view, pointer_, pointers_)))
        continue;
      if (view.holder != (near_.holder != nullptr ? near_.holder->serial : 0)) continue;
      if (furthest == nullptr || range.end() >= furthest->tensor.range.end()) furthest = &view;
    }
    return furthest;
  }

  // `origin` is the view that the pointer came from, if any.
  std::optional<known_buffer> storage_of(const recent_view* origin) const {
    if (origin != nullptr && origin->tensor.storage.bytes != 0) {
      return origin->tensor.widened_to(origin->tensor.storage);
    }
    if (near_.holder == nullptr) return std::nullopt;
    const recent_view* const view = origin != nullptr ? origin : furthest_view(false);
    const known_buffer& whole = near_.holder->whole;
    const bool keeps_its_name = view == nullptr || near_.holder->from == allocation::owner::cuda;
    return keeps_its_name ? whole : view->tensor.widened_to(whole.range);
  }

  bool names_its_allocation() const {
    const allocation* const holder = near_.holder;
    return holder != nullptr && holder->from == allocation::owner::cuda &&
           pointer_.argument.root != nullptr && holder->whole.range.begin == origin_ &&
           std::strcmp(holder->whole.source.name, pointer_.argument.root) == 0;
  }

  template <class Visit>
  void visit_views(Visit visit) const {
    for (const recent_view& view : views_.all) {
      // A temporary's pointer is often launched just after its memory is freed.
      const bool is_live = near_.holder == nullptr || view.holder == near_.holder->serial;
      if (is_live || !view.was_launched) visit(view.tensor.range);
    }
    for (const allocation* each : {near_.ending, near_.holder}) {
      if (each == nullptr) continue;
      for (const address_range view : each->views) visit(view);
    }
  }

  bool starts_a_view() const {
    bool is_found = false;
    visit_views([&](address_range view) { is_found |= view.begin == origin_; });
    return is_found;
  }

  // The range around every buffer that holds the origin or ends at it, and whose pointer the
  // program may have. If the pointer is a view's, that leaves out the memory of unseen tensors.
  address_range others_at_origin(bool is_from_view) const {
    address_range all{origin_, 0};
    visit_views([&](address_range view) {
      if (view.holds_or_ends_at(origin_)) all = hull(all, view);
    });
    for (const allocation* each : {near_.ending, near_.holder}) {
      if (each != nullptr && (!is_from_view || each->from == allocation::owner::cuda)) {
        all = hull(all, each->whole.range);
      }
    }
    return all;
  }

  // A pointer into the middle of a buffer may really be the next one, minus an offset.
  std::optional<address_range> next_above() const {
    std::optional<address_range> next;
    if (near_.above != nullptr) next = near_.above->whole.range;
    visit_views([&](address_range view) {
      if (view.begin <= origin_ || (next && view.begin > next->begin)) return;
      next = next && view.begin == next->begin ? hull(*next, view) : view;
    });
    return next;
  }

  const recent_views& views_;
  const launched_pointer& pointer_;
  const launched_pointers& pointers_;
  std::uint64_t origin_;
  const recent_view* named_;
  neighbourhood near_;
};

}  // namespace faultline_run
