// The inverses of dense blocks on the diagonal.
#include "core/message.hpp"
#include "precond/amg/coarsening/block_matrix.hpp"
#include "precond/amg/type.hpp"
#include "precond/kernels/blocks.hpp"
#include "precond/own_block.hpp"
#include "precond/row_sizes.hpp"
#include "precond/single_level.hpp"

namespace sparsa::detail {
namespace {

/// For a pattern with no block structure. It costs less than a product with a five-point stencil.
constexpr int default_size = 4;

int choose_size(const Matrix& a, int given) {
  static_assert(AmgSettings::max_block_size <= kernels::largest_jacobi_block);
  if (given > 0) return given;
  const int detected = a.nnz() > 0 ? detect_block_size(*a.pattern) : 1;
  return detected > 1 ? detected : default_size;
}

class BlockJacobi final : public SingleLevel {
 public:
  BlockJacobi(const Matrix& a, const SingleLevelSettings& settings)
      : size_(choose_size(a, settings.block_size)),
        hermitian_(settings.hermitian),
        rows_(a),
        inverse_(a.device(), a.rows() * size_, size_of(a.dtype)),
        counter_(Buffer::of<int>(a.device(), 1)) {
    invert(a);
  }

  bool refresh(const Matrix& a) override {
    invert(a);
    return true;
  }

  void apply(ConstView x, View y) override { multiply(x, y, false); }
  void apply_adjoint(ConstView x, View y) override { multiply(x, y, true); }

  std::string summary() const override {
    const std::string blocks = join("blocks of ", size_);
    return singular_ == 0 ? blocks : join(blocks, ", ", singular_, " singular");
  }

 private:
  void multiply(ConstView x, View y, bool adjoint) const {
    Extent extent = extent_of(y);
    extent.cost = size_;
    with_scalar(y.dtype, [&]<class T>(T) {
      sweep(y.device, extent,
            kernels::ApplyJacobiBlocks<T>{inverse_.as<T>(), static_cast<int>(y.rows), size_,
                                          adjoint, elements<T>(x), elements<T>(y)});
    });
  }

  void invert(const Matrix& a) {
    rows_.measure(a);
    counter_.fill(0);
    const Extent blocks{.rows = (a.rows() + size_ - 1) / size_,
                        .cost = Index{size_} * size_ * size_};
    with_scalar(a.dtype, [&]<class T>(T) {
      teams(a.device(), blocks,
            kernels::InvertJacobiBlocks<T>{a.ref<T>(), a.rows(), size_, hermitian_,
                                           rows_.diagonal.as<T>(), rows_.beside.as<double>(),
                                           inverse_.as<T>(), counter_.as<int>()});
    });
    singular_ = fetch(counter_.as<int>(), a.device());
  }

  int size_;
  bool hermitian_;
  RowSizes rows_;
  Buffer inverse_;
  Buffer counter_;
  int singular_ = 0;
};

}  // namespace

std::unique_ptr<SingleLevel> make_block_jacobi(const Matrix& a,
                                               const SingleLevelSettings& settings) {
  return std::make_unique<BlockJacobi>(a, settings);
}

extern constinit const PreconditionerType block_jacobi_type{
    .name = "block_jacobi",
    .parameters = {&block_size_parameter},
    .profile = {.symmetry = Profile::Symmetry::kept, .complex_symmetric = true},
    .make = [](const NodeSpec& node, const NodeSetup& setup) {
      const int size = node.settings.has(block_size_parameter)
                           ? node.settings.get<int>(block_size_parameter)
                           : setup.amg.block_size;
      return on_own_block(setup, [&](const Matrix& a) {
        return make_block_jacobi(a, {.hermitian = setup.analysis.hermitian(), .block_size = size});
      });
    }};

}  // namespace sparsa::detail
