// What assembly costs: where it allocates, and how often.
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_CASE("triplets assemble where they are, and new values take one pass") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_matrix(60, 50, 4000, dtype, 1);
    const Model fresh = model.randomized(dtype, 2);
    const Coo given = model.coo(dtype, device);
    const Vector values = make_vector(fresh.values, dtype, device);

    const Index on_host = memory_use(Device()).allocations;
    const Csr a(Coo(60, 50, given.values(), given.row_indices(), given.col_indices()));
    const Assembly& map = Access::data(a).assembly;
    REQUIRE(map.order);
    REQUIRE(map.starts);
    CHECK(map.order.device() == device);
    CHECK(map.starts.device() == device);

    // A sort, a scan or a staged copy would each need memory beside the new values.
    const Index before = memory_use(device).allocations;
    const Csr b = a.with_values(values);
    CHECK(memory_use(device).allocations == before + 1);
    CHECK(matrix_of(b).pattern == matrix_of(a).pattern);
    CHECK(Access::data(b).assembly.order.as() == map.order.as());

    const Csr adjoint = b.adjoint();
    if (!device.is_cpu()) CHECK(memory_use(Device()).allocations == on_host);
    CHECK_CLOSE(a.values(), Reference(model).values());
    CHECK_CLOSE(b.values(), Reference(fresh).values());
    CHECK_CLOSE(adjoint.to_dense(), Reference(fresh).dense(Op::adjoint));
  });
}
