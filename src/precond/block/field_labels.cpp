#include "precond/block/field_labels.hpp"

#include "core/message.hpp"
#include "precond/block/kernels/field_labels.hpp"
#include "precond/tree/taking.hpp"

namespace sparsa::detail {

constinit const Parameter fields_parameter{"fields", Parameter::Kind::array};

namespace {

Block labels_of(const NodeSpec& node, const NodeSetup& setup) {
  const Dense* given = node.settings.array(fields_parameter);
  if (given == nullptr) return setup.hints.fields;
  return take_labels(*given, node.key(fields_parameter), setup.a);
}

}  // namespace

FieldLabels::FieldLabels(const NodeSpec& node, const NodeSetup& setup)
    : FieldLabels(labels_of(node, setup),
                  node.settings.has(fields_parameter) ? node.key(fields_parameter) : "fields",
                  setup.halo()) {}

FieldLabels::FieldLabels(const Block& labels, const std::string& key, const HaloPtr& halo) {
  if (!labels.buffer) return;
  using Find = kernels::FindNextLabel;
  const Device device = labels.view.device;
  const Index rows = labels.view.rows;
  numbers = Buffer::of<int>(device, rows);
  for (double label = -Find::limit;;) {
    const auto found = reduce(device, {rows}, Find{labels.as<double>(), label});
    if (const Index row = found.flagged(Find::invalid); row >= 0) {
      fail(key, " must hold integers of at most 15 digits, but has ",
           fetch(labels.as<double>() + row, device), " in row ", row, " (from 0)");
    }
    const double distance = most_over(halo, found.value[Find::next]);
    if (distance == 0) break;
    if (std::ssize(names) == most) {
      fail(key, " has more than ", most,
           " different labels; give one label to all the unknowns of a field");
    }
    label = Find::limit - distance;
    map(device, rows,
        kernels::NumberField{labels.as<double>(), label, static_cast<int>(names.size()),
                             numbers.as<int>()});
    names.push_back(static_cast<Index>(label));
  }
}

unsigned FieldLabels::constraints(MatrixView a, const Analysis& analysis) const {
  using Count = kernels::CountFieldConstraints;
  const Buffer& guessed = saddle_point_of(a, analysis).labels;
  unsigned bits = 0;
  bool all = true;
  for (int field = 0; guessed && field < std::ssize(names); ++field) {
    const Count count{numbers.as<int>(), field, analysis.kinds.as<kernels::RowKind>(),
                      guessed.as<int>()};
    const auto rows = over_ranks(analysis.halo, reduce(a.pattern.device, {a.pattern.rows}, count));
    const bool constrains = rows.value[Count::constraints] > rows.value[Count::others];
    bits |= (constrains ? 1U : 0U) << field;
    all = all && constrains;
  }
  return all ? 0 : bits;
}

}  // namespace sparsa::detail
