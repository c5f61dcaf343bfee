#include "petsc/plugin/fetching.hpp"

#include <petsc/private/petscimpl.h>
#include <petscdm.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <list>
#include <sstream>

namespace sparsa::plugin {
namespace {

static_assert(sizeof(PetscReal) == 4 || sizeof(PetscReal) == 8, "sparsa has no such precision");
#ifdef PETSC_USE_COMPLEX
constexpr Dtype scalar_type = dtype_of<std::complex<PetscReal>>;
#else
constexpr Dtype scalar_type = dtype_of<PetscReal>;
#endif

ConstView view_of(const std::vector<PetscInt>& indices) {
  return {indices.data(), sizeof(PetscInt) == 4 ? Dtype::int32 : Dtype::int64, Device(),
          std::ssize(indices)};
}

template <class... Types>
bool has_type(Mat a, Types... types) {
  PetscBool found = PETSC_FALSE;
  check(PetscObjectBaseTypeCompareAny(object_of(a), &found, types..., ""));
  return static_cast<bool>(found);
}

struct Rows {
  std::vector<PetscInt> offsets{0};
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;
};

Rows rows_of_aij(Mat a) {
  PetscInt first = 0, end = 0;
  MatInfo info;
  check(MatGetOwnershipRange(a, &first, &end));
  check(MatGetInfo(a, MAT_LOCAL, &info));
  Rows rows;
  rows.offsets.reserve(end - first + 1);
  rows.columns.reserve(static_cast<std::size_t>(info.nz_used));
  rows.values.reserve(static_cast<std::size_t>(info.nz_used));
  for (PetscInt row = first; row < end; ++row) {
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const PetscScalar* values = nullptr;
    check(MatGetRow(a, row, &count, &columns, &values));
    rows.columns.insert(rows.columns.end(), columns, columns + count);
    rows.values.insert(rows.values.end(), values, values + count);
    rows.offsets.push_back(static_cast<PetscInt>(rows.columns.size()));
    check(MatRestoreRow(a, row, &count, &columns, &values));
  }
  return rows;
}

Rows rows_of(Mat a) {
  if (has_type(a, MATSEQAIJ, MATMPIAIJ)) return rows_of_aij(a);
  // PETSc would convert it by a product for each column.
  if (!has_entries(a)) {
    MatType type = nullptr;
    check(MatGetType(a, &type));
    throw TypeError(std::string("a matrix of type ") + type +
                    " has no entries; give KSPSetOperators an assembled one as the second");
  }
  Mat converted = nullptr;
  check(MatConvert(a, MATAIJ, MAT_INITIAL_MATRIX, &converted));
  const std::unique_ptr<Mat, decltype(&MatDestroy)> owner(&converted, MatDestroy);
  return rows_of_aij(converted);
}

detail::PetscSpace space_of(MatNullSpace space, std::list<Elements>& held) {
  if (space == nullptr) return {};
  PetscBool constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, &constant, &count, &vectors));
  detail::PetscSpace found{static_cast<bool>(constant), {}};
  for (PetscInt i = 0; i < count; ++i) {
    found.vectors.emplace_back(held.emplace_back(vectors[i], Elements::Access::read).view());
  }
  return found;
}

/// The blocks of a nested matrix, or else the fields of the DM.
std::vector<std::vector<PetscInt>> fields_of(PC pc, Mat a) {
  std::vector<std::vector<PetscInt>> fields;
  PetscInt count = 0;
  DM dm = nullptr;
  check(PCGetDM(pc, &dm));
  if (has_type(a, MATNEST)) {
    check(MatNestGetSize(a, &count, nullptr));
    std::vector<IS> sets(count);
    check(MatNestGetISs(a, sets.data(), nullptr));
    for (IS set : sets) fields.push_back(indices_of(set));
  } else if (dm != nullptr) {
    IS* sets = nullptr;
    check(DMCreateFieldDecomposition(dm, &count, nullptr, &sets, nullptr));
    for (PetscInt i = 0; i < count && sets != nullptr; ++i) {
      fields.push_back(indices_of(sets[i]));
      check(ISDestroy(&sets[i]));
    }
    check(PetscFree(sets));
  }
  return fields;
}

std::string in_lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

}  // namespace

Elements::Elements(Vec vector, Access access) : vector_(vector), access_(access) {
  check(VecGetLocalSize(vector, &size_));
  check(access == Access::write ? VecGetArray(vector, &data_)
                                : VecGetArrayRead(vector, const_cast<const PetscScalar**>(&data_)));
}

Elements::~Elements() {
  static_cast<void>(access_ == Access::write
                        ? VecRestoreArray(vector_, &data_)
                        : VecRestoreArrayRead(vector_, const_cast<const PetscScalar**>(&data_)));
}

View Elements::view() const { return {data_, scalar_type, Device(), size_}; }

bool has_entries(Mat a) {
  if (has_type(a, MATNEST)) {
    PetscInt rows = 0, columns = 0;
    Mat** blocks = nullptr;
    check(MatNestGetSubMats(a, &rows, &columns, &blocks));
    return std::all_of(blocks, blocks + rows, [&](Mat* row) {
      return std::all_of(row, row + columns, [](Mat each) { return !each || has_entries(each); });
    });
  }
  PetscBool stored = PETSC_FALSE;
  check(MatHasOperation(a, MATOP_GET_ROW, &stored));
  return stored || has_type(a, MATIS);
}

std::vector<PetscInt> indices_of(IS set) {
  PetscInt count = 0;
  const PetscInt* indices = nullptr;
  check(ISGetLocalSize(set, &count));
  check(ISGetIndices(set, &indices));
  std::vector<PetscInt> copied(indices, indices + count);
  check(ISRestoreIndices(set, &indices));
  return copied;
}

std::map<std::string, std::string> fetch_options(PC pc) {
  const char* prefix = nullptr;
  check(PCGetOptionsPrefix(pc, &prefix));
  const std::string start =
      in_lower_case(std::string("-") + (prefix != nullptr ? prefix : "") + "sparsa_");
  PetscOptions database = object_of(pc)->options;
  char* all = nullptr;
  check(PetscOptionsGetAll(database, &all));
  std::istringstream words(in_lower_case(all));
  check(PetscFree(all));
  std::map<std::string, std::string> options;
  for (std::string word; words >> word;) {
    if (!word.starts_with(start)) continue;
    // This also marks it as used, for -options_left.
    std::array<char, 256> value{};
    PetscBool found = PETSC_FALSE;
    check(
        PetscOptionsGetString(database, nullptr, word.c_str(), value.data(), value.size(), &found));
    if (found) options[word.substr(start.size())] = value.data();
  }
  return options;
}

void hand_over_system(PC pc, Mat a, const Told& told, detail::PetscAdapter& adapter) {
  Mat applied = nullptr, other = nullptr;
  PetscInt first = 0, all_columns = 0, block_size = 1;
  MatNullSpace null = nullptr, near_null = nullptr;
  check(PCGetOperators(pc, &applied, &other));
  const Rows rows = rows_of(a);
  check(MatGetOwnershipRange(a, &first, nullptr));
  check(MatGetSize(a, nullptr, &all_columns));
  check(MatGetBlockSize(a, &block_size));
  for (Mat each : {a, applied, other}) {
    if (null == nullptr) check(MatGetNullSpace(each, &null));
    if (near_null == nullptr) check(MatGetNearNullSpace(each, &near_null));
  }

  std::list<Elements> held;
  detail::PetscSystem system{first,
                             all_columns,
                             view_of(rows.offsets),
                             view_of(rows.columns),
                             {rows.values.data(), scalar_type, Device(), std::ssize(rows.values)},
                             block_size,
                             space_of(null, held),
                             space_of(near_null, held),
                             std::nullopt,
                             {}};
  if (told.axes > 0) {
    system.coordinates.emplace(told.coordinates.data(), dtype_of<PetscReal>, Device(),
                               std::ssize(told.coordinates) / told.axes, told.axes, told.axes, 1);
  }
  const auto fields = told.fields.empty() ? fields_of(pc, a) : told.fields;
  for (const auto& field : fields) system.fields.push_back(view_of(field));
  adapter.take(system);
}

}  // namespace sparsa::plugin
