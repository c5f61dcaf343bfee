#include <iomanip>
#include <sparsa/hierarchy.hpp>

#include "core/message.hpp"

namespace sparsa {

std::string Hierarchy::description() const {
  using detail::join;
  using std::setw;
  if (levels.empty()) return "no multigrid hierarchy\n";
  std::string text = "level        rows      entries  block  method\n";
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    const Level& level = levels[depth];
    text += join(setw(5), depth, setw(12), level.rows, setw(13), level.nnz, setw(7),
                 level.block_size, "  ", level.method, '\n');
  }
  text += join(std::fixed, std::setprecision(2), "operator complexity ", operator_complexity,
               ", grid complexity ", grid_complexity, '\n', smoother, " smoother, ", precision,
               " precision, ", static_cast<double>(bytes) / 1e6, " MB\nmilliseconds:");
  for (const Stage& stage : stages) {
    text += join(&stage == stages.data() ? " " : ", ", stage.name, ' ', std::fixed,
                 std::setprecision(2), 1e3 * stage.seconds);
  }
  return text + '\n';
}

}  // namespace sparsa
