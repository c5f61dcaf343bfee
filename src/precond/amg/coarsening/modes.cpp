#include "precond/amg/coarsening/modes.hpp"

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/coarsening/kernels/modes.hpp"
#include "precond/amg/coarsening/roots.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// The first node's coordinates, over all ranks.
Buffer origin_of(const BlockMatrix& a, const Block& coordinates) {
  if (!a.halo || !coordinates.buffer) return coordinates.buffer;
  std::vector<double> origin(coordinates.view.cols);
  if (a.halo->first() == 0 && a.rows() > 0) {
    origin = fetch(coordinates.as<double>(), a.device(), std::ssize(origin));
  }
  combine(a.halo, origin.data(), std::ssize(origin), std::ssize(origin));
  return upload(origin, a.device());
}

Block make_modes(const BlockMatrix& a, const Block& coordinates) {
  const auto dimensions = static_cast<int>(coordinates.buffer ? coordinates.view.cols : 0);
  const int count = dimensions == 0 ? a.height : dimensions == 2 ? 3 : 6;
  Block modes(a.device(), a.dtype, a.rows(), count);
  with_wide(a.dtype, [&]<class T>(T) {
    map(a.device(), a.rows(),
        MakeModes<T>{coordinates.as<double>(), origin_of(a, coordinates).as<double>(), dimensions,
                     a.height, count, modes.as<T>()});
  });
  return modes;
}

/// Their squares must not leave the range of a double.
Block normalised(const BlockMatrix& a, const Block& modes, Block result) {
  const Extent extent{a.rows(), static_cast<int>(modes.view.cols)};
  const Buffer factors = Buffer::of<double>(a.device(), extent.columns);
  with_wide(a.dtype, [&]<class T>(T) {
    sweep(a.device(), extent, MeasureModes<T>{modes.as<T>(), factors.as<double>()},
          reducer_of(a.halo));
    sweep(a.device(), extent,
          NormaliseModes<T>{modes.as<T>(), factors.as<double>(), result.as<T>()});
  });
  return result;
}

}  // namespace

Block first_modes(const BlockMatrix& a, const AmgSettings& settings) {
  if (const Block& given = settings.near_nullspace; given.buffer) {
    return normalised(a, given, {a.device(), a.dtype, a.rows(), given.view.cols});
  }
  if (a.scalar()) return {};
  const Block made = make_modes(a, settings.coordinates);
  return settings.coordinates.buffer ? normalised(a, made, made) : made;
}

Block relax_ones(const BlockMatrix& a, const Scaling& scaling, double radius) {
  constexpr int steps = 6;
  Block from = make_modes(a, {});
  Block to(a.device(), a.dtype, a.rows());
  for (int step = 0; step < steps; ++step) {
    with_wide(a.dtype, [&]<class T>(T) {
      sweep(
          a.device(), a.row_extent(),
          RelaxModes<T>{a.ref<const T>(), scaling.scale.as<double>(), scaling.coupling.as<double>(),
                        4.0 / 3 / radius, with_ghosts(a.halo, from).as<T>(), to.as<T>()});
    });
    std::swap(from, to);
  }
  return from;
}

Tentative factor_modes(const BlockMatrix& a, const Scaling& scaling, const Aggregates& aggregates,
                       const Block& modes, int width) {
  const Device device = a.device();
  const Members all(a, aggregates);
  const Index nodes = all.count;
  const auto count = static_cast<int>(modes.view.cols);
  const Buffer keys = Buffer::of<int>(device, nodes);
  map(device, nodes,
      AggregateKeys{all.aggregate_of.as<int>(), static_cast<int>(aggregates.count),
                    keys.as<int>()});
  const SortedPairs members = sort_pairs(keys, {}, nodes, aggregates.count + 1);
  const Buffer offsets = offsets_of_sorted(members.keys, nodes, aggregates.count);

  const Buffer scale = with_ghosts(all.halo, scaling.scale, a.height * Index{sizeof(double)});
  const Buffer coupling = with_ghosts(all.halo, scaling.coupling, a.height * Index{sizeof(double)});
  const Block all_modes = with_ghosts(all.halo, modes, a.height);
  Tentative result{{device, a.dtype, nodes * a.height, width},
                   {device, a.dtype, aggregates.count * width, count}};
  result.values.buffer.fill(0);
  result.coarse_modes.buffer.fill(0);
  with_wide(a.dtype, [&]<class T>(T) {
    teams(device, {.rows = aggregates.count, .cost = 1024},
          FactorAggregates<T>{offsets.as<Index>(), members.values.as<Index>(), a.height, count,
                              width, scale.as<double>(), coupling.as<double>(), all_modes.as<T>(),
                              result.values.as<T>(), result.coarse_modes.as<T>()});
  });
  if (all.halo) {
    const Index bytes_each = Index{a.height} * width * size_of(a.dtype);
    all.halo->add_to_owners(result.values.as<int>(),
                            static_cast<int>(bytes_each / Index{sizeof(int)}));
    result.values.view.rows = a.rows();
  }
  return result;
}

}  // namespace sparsa::detail
