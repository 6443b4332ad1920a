// What PyTorch's kernels assert of their arguments' values, by operator.
//
// One operator often calls another, and the outermost that has a rule gives the coordinates that
// its caller knows. tests/pytorch/operator_programs/limits.py tries each rule on the real kernel.
#pragma once

#include <ATen/Context.h>

#include <string_view>
#include <vector>

#include "tensor_views.hpp"

namespace faultline_run::operators {

struct expected_values {
  const at::Tensor* tensor;
  const char* argument;
  int item;
  value_range range;
};

// One call's arguments, by their names in the operator's schema, and what a rule expects of them.
class rule_arguments {
 public:
  rule_arguments(const std::vector<std::string>& names, c10::ArrayRef<const c10::IValue> values)
      : names_(names), values_(values) {}

  c10::SmallVector<expected_values, 4> expected;  // The first that has a bad value is reported.

  // None if the operator has no such argument.
  const c10::IValue& operator[](std::string_view name) const {
    static const c10::IValue* const none = new c10::IValue;
    const auto position =
        static_cast<std::size_t>(std::find(names_.begin(), names_.end(), name) - names_.begin());
    return position < values_.size() ? values_[position] : *none;
  }

  // Null unless it is a concrete tensor.
  const at::Tensor* tensor(std::string_view name) const {
    const c10::IValue& value = (*this)[name];
    return value.isTensor() && is_concrete(value.toTensor()) ? &value.toTensor() : nullptr;
  }

  std::optional<std::int64_t> integer(std::string_view name) const {
    const c10::IValue& value = (*this)[name];
    return value.isInt() ? std::optional(value.toInt()) : std::nullopt;
  }

  void expect(const char* argument, std::optional<value_range> range, const char* advice = {}) {
    if (!range || tensor(argument) == nullptr) return;
    range->advice = advice;
    expected.push_back({tensor(argument), argument, -1, *range});
  }

  // The positions along one dimension of an argument. A tensor of no dimensions has one.
  std::optional<value_range> along(const char* source, std::optional<std::int64_t> given) const {
    const at::Tensor* const whole = tensor(source);
    if (whole == nullptr || !given) return std::nullopt;
    if (whole->dim() == 0) return below(1, source);
    const std::int64_t dimension = *given < 0 ? *given + whole->dim() : *given;
    if (dimension < 0 || dimension >= whole->dim()) return std::nullopt;
    return below(whole->sizes()[dimension], source, static_cast<int>(dimension));
  }

  static value_range below(std::int64_t count, const char* source, int dimension = -1) {
    return {value_range::numbers::integers, 0, count - 1, 0, source, dimension};
  }

 private:
  const std::vector<std::string>& names_;
  c10::ArrayRef<const c10::IValue> values_;
};

// A negative index counts from the end.
inline std::optional<value_range> or_from_the_end(std::optional<value_range> range) {
  if (range) range->low = -range->high - 1;
  return range;
}

inline constexpr const char* advice_on_rows =
    "The table may be too small for these tokens or positions, or the value may mark padding.";

inline void rows_of_weight(rule_arguments& given) {
  given.expect("indices", given.along("weight", 0), advice_on_rows);
}

// With max_norm this comes before the lookup. It asserts nothing, and a wild index crashes it.
inline void rows_of_self(rule_arguments& given) {
  given.expect("indices", given.along("self", 0), advice_on_rows);
}

// An offset that is too large reads past the indices, and so may fail their assert.
inline void bags(rule_arguments& given) {
  if (const at::Tensor* const indices = given.tensor("indices")) {
    given.expect("offsets", rule_arguments::below(indices->numel() + 1, "indices"));
  }
  rows_of_weight(given);
}

inline void along_dim(rule_arguments& given) {
  given.expect("index", given.along("self", given.integer("dim")));
}

inline void along_dim_from_either_end(rule_arguments& given) {
  given.expect("index", or_from_the_end(given.along("self", given.integer("dim"))));
}

// With deterministic algorithms, most forms of these call index_put, which takes a negative index.
inline void along_dim_to_write(rule_arguments& given) {
  if (at::globalContext().deterministicAlgorithms()) along_dim_from_either_end(given);
  along_dim(given);
}

inline void flat_from_either_end(rule_arguments& given) {
  if (const at::Tensor* const self = given.tensor("self")) {
    given.expect("index", or_from_the_end(rule_arguments::below(self->numel(), "self")));
  }
}

// With a dim it wraps each index into range, or else leaves that to gather's rule.
inline void flat_unless_along_dim(rule_arguments& given) {
  const at::Tensor* const self = given.tensor("self");
  if (self == nullptr || !given["dim"].isNone()) return;
  given.expect("indices", rule_arguments::below(self->numel(), "self"));
}

// x[:, mask, i]: a slice is None and takes one dimension, and a mask takes as many as it has.
inline void advanced_indices(rule_arguments& given) {
  if (!given["indices"].isList()) return;
  std::int64_t dimension = 0;
  int item = 0;
  for (const c10::IValue& each : given["indices"].toListRef()) {
    const bool is_given = each.isTensor() && each.toTensor().defined();
    if (is_given && !is_concrete(each.toTensor())) return;
    const bool is_mask = is_given && each.toTensor().element_size() == 1;
    const auto range = or_from_the_end(given.along("self", dimension));
    if (is_given && !is_mask && range) {
      given.expected.push_back({&each.toTensor(), "indices", item, *range});
    }
    dimension += is_mask ? each.toTensor().dim() : 1;
    ++item;
  }
}

inline void classes(rule_arguments& given) {
  const at::Tensor* const scores = given.tensor("self");
  auto range = given.along("self", scores != nullptr && scores->dim() > 1 ? 1 : 0);
  if (range) range->ignored = given.integer("ignore_index").value_or(0);
  given.expect("target", range,
               "Labels count from 0. The model may have too few outputs, or a label that marks "
               "padding may need ignore_index.");
}

inline void probabilities(rule_arguments& given) {
  const value_range range{value_range::numbers::probabilities};
  given.expect("self", range, "If these are logits, use binary_cross_entropy_with_logits.");
  given.expect("target", range, "A mask from an image may need dividing by 255.");
}

inline void weights(rule_arguments& given) {
  given.expect("self", value_range{value_range::numbers::weights},
               "If these are logits, they need a softmax.");
}

// With no num_classes it counts them itself, and any label from 0 up is valid.
inline void one_hot(rule_arguments& given) {
  const std::int64_t count = given.integer("num_classes").value_or(-1);
  given.expect("self", count > 0 ? rule_arguments::below(count, "num_classes")
                                 : value_range{value_range::numbers::integers, 0, INT64_MAX});
}

using value_rule = void(rule_arguments&);

// Null if it has none. An in-place operator has the rule of its plain form.
inline value_rule* rule_for(std::string_view name) {
  constexpr std::pair<std::string_view, value_rule*> rules[] = {
      {"aten::embedding", rows_of_weight},
      {"aten::embedding_renorm", rows_of_self},
      {"aten::embedding_bag", bags},
      {"aten::_embedding_bag", bags},
      {"aten::_embedding_bag_forward_only", bags},
      {"aten::index", advanced_indices},
      {"aten::index_put", advanced_indices},
      {"aten::_index_put_impl", advanced_indices},
      {"aten::index_select", along_dim},
      {"aten::index_add", along_dim_to_write},
      {"aten::index_copy", along_dim_to_write},
      {"aten::index_reduce", along_dim},
      {"aten::index_fill", along_dim_from_either_end},
      {"aten::gather", along_dim},
      {"aten::scatter", along_dim_to_write},
      {"aten::scatter_add", along_dim_to_write},
      {"aten::scatter_reduce", along_dim_to_write},
      {"aten::take", flat_from_either_end},
      {"aten::take_along_dim", flat_unless_along_dim},
      {"aten::put", flat_from_either_end},
      {"aten::cross_entropy_loss", classes},
      {"aten::nll_loss_nd", classes},
      {"aten::nll_loss", classes},
      {"aten::nll_loss_forward", classes},
      {"aten::nll_loss_backward", classes},
      {"aten::nll_loss2d", classes},
      {"aten::nll_loss2d_forward", classes},
      {"aten::nll_loss2d_backward", classes},
      {"aten::binary_cross_entropy", probabilities},
      {"aten::multinomial", weights},
      {"aten::one_hot", one_hot},
  };
  if (!name.empty() && name.back() == '_') name.remove_suffix(1);
  for (const auto& [known, rule] : rules) {
    if (known == name) return rule;
  }
  return nullptr;
}

}  // namespace faultline_run::operators
