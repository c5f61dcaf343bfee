#include "mpi/divided_matrix.hpp"

#include "comm/import.hpp"
#include "core/message.hpp"
#include "device/numbers.hpp"
#include "device/preferred.hpp"
#include "device/survey.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

Device device_of_rank(int rank_on_node, std::string_view name) {
  const Device named(name);
  const bool numbered =
      name.find(':') != name.npos || preferred_device(name).find(':') != name.npos;
  if (named.is_cpu() || numbered) return named;
  const std::vector<int> all = offer_of(named.backend()).indices;
  return all.empty() ? named : gpu_at(named.backend(), all[rank_on_node % all.size()]);
}

void require_one_kind(Channel& channel, Device device) {
  require_same(channel, "the device", device.is_cpu() ? "the CPU" : "a GPU");
}

DividedMatrix DividedMatrix::import(const std::shared_ptr<Channel>& channel, Index rows, Index cols,
                                    ConstView values, ConstView columns, ConstView offsets,
                                    int base, std::optional<Device> device) {
  check_construction(rows, 0, values, base);
  check_index_array(columns, "columns", values);
  const Device home = device.value_or(values.device);
  require_same(*channel, "the number of columns", join(cols));
  require_same(*channel, "the type", std::string(name_of(storage_type(values.dtype))));
  require_one_kind(*channel, home);
  const Numbering division = Numbering::divide(channel, rows);
  if (division.all() != cols) {
    fail("the matrix must be square, but the ranks have ", division.all(), " rows in all and ",
         cols, " columns");
  }
  if (channel->size() == 1) {
    const Csr whole = Csr(rows, cols, values, columns, offsets, base).to(home);
    return {matrix_of(whole),
            std::make_shared<const Halo>(division, home),
            Access::data(whole).assembly,
            {}};
  }

  ImportedRows own = import_rows(division, rows, values, columns, offsets, base, home);
  return {std::move(own.rows), std::move(own.halo), std::move(own.assembly),
          std::move(own.rotation)};
}

DividedMatrix DividedMatrix::on(Device device) const {
  DividedMatrix moved{{pattern_on(rows.pattern, device), rows.dtype, rows.values.on(device)},
                      halo->on(device),
                      assembly.on(device),
                      rotation};
  if (moved.rotation) {
    moved.rotation->from_offsets = moved.rotation->to_offsets = moved.rows.pattern->offsets;
    moved.rotation->shifts = moved.rotation->shifts.on(device);
    moved.rotation->wraps = moved.rotation->wraps.on(device);
  }
  return moved;
}

Matrix DividedMatrix::with_values(ConstView values) const {
  assembly.check(values, rows.dtype);
  Matrix result = allocate_values(rows.pattern, rows.dtype);
  assembly.apply(values, result.value_view());
  if (rotation) result.values = rotation->copy(result.values, {size_of(rows.dtype)});
  return result;
}

}  // namespace sparsa::detail
