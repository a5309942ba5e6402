#include "power/area_index.hpp"

#include <boost/geometry/algorithms/disjoint.hpp>
#include <boost/geometry/algorithms/equals.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/index/cartesian.hpp>
#include <boost/iterator/function_output_iterator.hpp>

namespace millwright::power {
namespace {

namespace geometry = boost::geometry;
using Corner = geometry::model::point<double, 3, geometry::cs::cartesian>;
using Extent = geometry::model::box<Corner>;
using AreaEntry = std::pair<Extent, Area*>;

/// The R-tree partitions by volume, so each maximum is extended by 0.5: a flat box gets a nonzero volume and
/// still intersects no adjacent box.
Extent to_extent(const Box& box) {
  return {Corner(box.min.x, box.min.y, box.min.z), Corner(box.max.x + 0.5, box.max.y + 0.5, box.max.z + 0.5)};
}

}  // namespace

struct AreaIndex::Tree : geometry::index::rtree<AreaEntry, geometry::index::quadratic<16>> {};

AreaIndex::AreaIndex() : tree_(std::make_unique<Tree>()) {}
AreaIndex::~AreaIndex() = default;

void AreaIndex::insert(Area& area) {
  tree_->insert(AreaEntry(to_extent(area.box), &area));
}

void AreaIndex::erase(Area& area) {
  tree_->remove(AreaEntry(to_extent(area.box), &area));
}

Area* AreaIndex::find_first_overlapping(const Box& box) const {
  Area* first = nullptr;
  const auto update_first = [&](const AreaEntry& entry) {
    if (first == nullptr || entry.second->name < first->name) first = entry.second;
  };
  tree_->query(geometry::index::intersects(to_extent(box)),
               boost::make_function_output_iterator(update_first));
  return first;
}

}  // namespace millwright::power
