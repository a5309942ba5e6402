#pragma once

#include <memory>

#include "power/area.hpp"

namespace millwright::power {

/// A spatial index of areas. It is an R-tree because their sizes and shapes vary too much for a uniform grid.
class AreaIndex {
public:
  AreaIndex();
  ~AreaIndex();

  /// `area` must keep its address and its box while it is in the index.
  void insert(Area& area);
  void erase(Area& area);
  /// Returns the first area by name that overlaps `box`, or null.
  Area* find_first_overlapping(const Box& box) const;

private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace millwright::power
