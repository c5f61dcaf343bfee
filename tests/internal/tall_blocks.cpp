// Gram matrices and combinations of tall blocks, on every back end.
#include "dense/tall_blocks.hpp"

#include <numeric>

#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

/// Blocks of these widths, each a part of a wider one whose last column is NaN.
struct Sample {
  Sample(Index rows, const std::vector<Index>& widths, Dtype dtype, Device device, unsigned seed)
      : width(std::reduce(widths.begin(), widths.end())),
        values(random_values(rows * width, dtype, seed)) {
    Index first = 0;
    for (const Index cols : widths) {
      Values part(rows * (cols + 1), std::nan(""));
      for (Index i = 0; i < rows; ++i) {
        std::copy_n(values.begin() + i * width + first, cols, part.begin() + i * (cols + 1));
      }
      storage.push_back(make_dense(rows, cols + 1, part, dtype, device));
      views.push_back(View(storage.back()).columns(0, cols));
      first += cols;
    }
  }

  Blocks blocks() const { return {views.begin(), views.end()}; }

  Values now() const {
    const Index rows = views.front().rows;
    Values all(values.size());
    Index first = 0;
    for (const Dense& block : storage) {
      const Values part = values_of(block);
      const Index cols = block.cols() - 1;
      for (Index i = 0; i < rows; ++i) {
        std::copy_n(part.begin() + i * (cols + 1), cols, all.begin() + i * width + first);
        if (!std::isnan(part[i * (cols + 1) + cols].real())) FAIL("written past a block's end");
      }
      first += cols;
    }
    return all;
  }

  Index width;
  Values values;
  std::vector<Dense> storage;
  std::vector<View> views;
};

struct Shape {
  Index rows;
  std::vector<Index> left;
  std::vector<Index> right;
};

const std::vector<Shape> shapes = {{1, {1}, {1}},
                                   {67, {12, 0, 7}, {7, 7}},
                                   {1000, {16, 16, 16}, {16, 16}},
                                   {259, {33, 5, 20, 1}, {0, 35, 2}},
                                   {40001, {2, 1}, {2}}};

}  // namespace

TEST_CASE("the Gram matrix of blocks side by side is right, and repeats") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    if (support::is_single(dtype)) return;
    for (const Shape& shape : shapes) {
      INFO(shape.rows, " rows");
      const Sample left(shape.rows, shape.left, dtype, device, 1);
      const Sample right(shape.rows, shape.right, dtype, device, 2);
      Dense first = Dense::empty(left.width, right.width, dtype);
      Dense second = Dense::empty(left.width, right.width, dtype, {}, Layout::column_major);
      gram(left.blocks(), right.blocks(), first);
      gram(left.blocks(), right.blocks(), second);
      const Values adjoint = reference::apply(Op::adjoint, shape.rows, left.width, left.values);
      CHECK_CLOSE(first,
                  reference::product(left.width, shape.rows, right.width, adjoint, right.values),
                  1e-12);
      CHECK(values_of(first) == values_of(second));
    }
  });
}

TEST_CASE("blocks side by side are combined into others") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    if (support::is_single(dtype)) return;
    for (const Shape& shape : shapes) {
      INFO(shape.rows, " rows");
      const Sample from(shape.rows, shape.left, dtype, device, 1);
      const Sample to(shape.rows, shape.right, dtype, device, 2);
      const Values weights = random_values(from.width * to.width, dtype, 3);
      combine(from.blocks(), make_dense(from.width, to.width, weights, dtype), to.views);
      CHECK_CLOSE(to.now(),
                  reference::product(shape.rows, from.width, to.width, from.values, weights),
                  rounding(dtype));
    }
  });
}
