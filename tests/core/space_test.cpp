#include <map>
#include <set>

#include <gtest/gtest.h>

#include "core/box_index.hpp"
#include "core/id_map.hpp"
#include "core/orientation.hpp"
#include "core/pos_map.hpp"
#include "millwright/geometry.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

TEST(PosMap, MatchesStdMap) {
  Random random(1);
  const Box bounds{{-17, -2, -3}, {2, 1, 17}};
  PosMap<int> map;
  std::map<Pos, int> model;
  for (int iteration = 0; iteration < 20'000; ++iteration) {
    const Pos pos = random.next_pos(bounds);
    if (random.next_bool(iteration < 10'000 ? 70 : 0)) {
      ASSERT_EQ(std::exchange(map[pos], iteration), std::exchange(model[pos], iteration));
    } else if (model.erase(pos) > 0) {
      map.erase(pos);
    }
    if (iteration % 1000 != 0) continue;
    ASSERT_EQ(map.size(), model.size());
    bounds.for_each([&](Pos cell) {
      ASSERT_EQ(map.find(cell) != nullptr ? *map.find(cell) : -1, model.contains(cell) ? model.at(cell) : -1);
    });
    for (const Box& box :
         {Box::from_corners(random.next_pos(bounds), random.next_pos(bounds)), Box::from_pos(pos)}) {
      std::map<Pos, int> expected = model;
      std::erase_if(expected, [&](const auto& entry) { return !box.contains(entry.first); });
      std::map<Pos, int> visited;
      map.for_each(box, [&](Pos cell, int value) { visited[cell] += value; });
      ASSERT_EQ(visited, expected);
    }
  }
}

TEST(IdMap, MatchesStdMap) {
  Random random(1);
  IdMap<std::pair<int, int>> map;
  std::map<int, int> model;
  for (int iteration = 0; iteration < 4000; ++iteration) {
    const int id = random.next_int(1, 200);
    ASSERT_EQ(map.find(id) != nullptr, model.contains(id));
    if (random.next_bool(iteration < 2000 ? 70 : 2)) {
      map.insert_or_assign(id, {id, model[id] = iteration});
    } else if (model.erase(id) > 0) {
      map.erase(id);
    }
    std::map<int, int> visited;
    map.for_each([&](const auto& entry) { visited.insert(entry); });
    ASSERT_EQ(visited, model);
  }
}

TEST(CellSet, IterationAndDifferenceMatchReferenceModel) {
  Random random(1);
  const Box bounds{{-40, 0, 0}, {40, 2, 2}};
  for (int iteration = 0; iteration < 300; ++iteration) {
    const auto make_random_box = [&] {
      return iteration % 3 == 0 ? bounds
                                : Box::from_corners(random.next_pos(bounds), random.next_pos(bounds));
    };
    CellSet minuend(make_random_box());
    CellSet subtrahend(make_random_box());
    for (CellSet* cells : {&minuend, &subtrahend}) {
      for (int count = random.next_int(0, 60); count > 0; --count)
        cells->insert(random.next_pos(cells->get_bounds()));
    }
    const Box query_box = Box::from_corners(random.next_pos(bounds), random.next_pos(bounds));
    std::vector<Pos> expected;
    query_box.for_each([&](Pos pos) {
      if (minuend.contains(pos) && !subtrahend.contains(pos)) expected.push_back(pos);
    });
    const CellSet difference = minuend.compute_difference(subtrahend);
    std::vector<Pos> visited;
    (difference.empty() ? difference : difference.copy_with_minimal_bounds())
        .any_of_in_box(query_box, [&](Pos pos) {
          visited.push_back(pos);
          return false;
        });
    ASSERT_EQ(visited, expected);
  }
}

TEST(Orientation, All48AreDistinctAndInvertible) {
  std::set<Pos> images;
  for (int orientation_index = 0; orientation_index < Orientation::count; ++orientation_index) {
    const Pos image = Orientation(orientation_index).apply(Pos{1, 2, 3});
    EXPECT_EQ(Orientation(orientation_index).apply_inverse(image), (Pos{1, 2, 3}));
    images.insert(image);
  }
  EXPECT_EQ(images.size(), 48U);
}

TEST(Orientation, FirstFourRotateClockwiseFromNorth) {
  EXPECT_EQ(Orientation(0).apply(Pos{1, 2, 3}), (Pos{1, 2, 3}));
  EXPECT_EQ(Orientation(1).get_facing(), Direction::east);
  EXPECT_EQ(Orientation(1).apply(Face::right), Direction::south);
  EXPECT_EQ(Orientation(3).get_facing(), Direction::west);
  EXPECT_EQ(Orientation(24).apply(Pos{1, 2, 3}), (Pos{-1, 2, 3}));
  for (const Direction facing : all_directions)
    EXPECT_EQ(Orientation::from_facing(facing).get_facing(), facing);
}

TEST(CellSet, RoundTripsThroughBytes) {
  CellSet cells({{-2, 0, 0}, {8, 3, 2}});
  cells.insert({-2, 0, 0});
  cells.insert({8, 3, 2});
  EXPECT_EQ(cells.size(), 2U);
  EXPECT_EQ(CellSet::from_bytes(cells.get_bounds(), cells.to_bytes()), cells);
  EXPECT_FALSE(CellSet::from_bytes(cells.get_bounds(), "x"));
}

TEST(BoxIndex, MatchesLinearScan) {
  Random random(1);
  const Box bounds{{-40, -40, -40}, {40, 40, 40}};
  BoxIndex<int> index(3);
  std::map<int, Box> boxes;
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const int id = random.next_int(0, 60);
    if (const auto existing = boxes.extract(id)) {
      index.erase(existing.mapped(), id);
    } else {
      index.insert(boxes[id] = Box::from_pos(random.next_pos(bounds)).expand(random.next_int(0, 9)), id);
    }
    const Box query = Box::from_corners(random.next_pos(bounds), random.next_pos(bounds));
    std::multiset<int> actual;
    std::multiset<int> expected;
    index.for_each_overlapping(query, [&](int value) { actual.insert(value); });
    for (const auto& [other_id, box] : boxes) {
      if (box.overlaps(query)) expected.insert(other_id);
    }
    ASSERT_EQ(actual, expected);
  }
}

}  // namespace
}  // namespace millwright
