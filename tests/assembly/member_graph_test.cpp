#include "assembly/member_graph.hpp"

#include <set>

#include <gtest/gtest.h>

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright::linking {
namespace {

/// Members at random positions, of which any two within `radius` are linked.
class MemberGraphFuzzer {
public:
  explicit MemberGraphFuzzer(uint64_t seed) : random_(seed), radius_(random_.choose({4, 10, 25, 60})) {}

  void add_member() {
    Structure& member = members_[++last_id_];
    member.id = last_id_;
    positions_[member.id] = random_.next_pos({{200, 0, 0}, {300, 0, 8}});
    graph_.add_member(member, positions_[member.id] >> 4, find_linked_members(member), components_);
  }

  void remove_member() {
    Structure& member = members_.at(random_.choose(positions_).first);
    const auto query_links = [this](const Structure& other) {
      ++link_query_count;
      return find_linked_members(other);
    };
    graph_.remove_member(member, query_links, components_);
    const StructureId id = member.id;
    positions_.erase(id);
    members_.erase(id);
  }

  /// Precondition: there is a member.
  void compare_with_search() {
    const Structure& start = members_.at(random_.choose(positions_).first);
    std::set<StructureId> reached{start.id};
    for (std::vector<const Structure*> stack{&start}; !stack.empty();) {
      const LinkedMembers neighbours = find_linked_members(*stack.back());
      stack.pop_back();
      for (const Structure* other : neighbours) {
        if (reached.insert(other->id).second) stack.push_back(other);
      }
    }
    std::vector<Structure*> expected;
    for (auto& [id, member] : members_) {
      if (!reached.contains(id)) expected.push_back(&member);
    }
    EXPECT_EQ(graph_.list_unreachable_members(start, components_), expected);
    EXPECT_EQ(components_.size() == 1, expected.empty());
  }

  int link_query_count = 0;

private:
  LinkedMembers find_linked_members(const Structure& member) {
    const Box range = Box::from_pos(positions_.at(member.id)).expand(radius_);
    LinkedMembers neighbours;
    for (const auto& [id, pos] : positions_) {
      if (id != member.id && range.contains(pos)) neighbours.push_back(&members_.at(id));
    }
    return neighbours;
  }

  Random random_;
  int32_t radius_;
  StructureId last_id_ = 0;
  std::map<StructureId, Structure> members_;
  std::map<StructureId, Pos> positions_;
  MemberGraph graph_;
  MemberGraph::Components components_;
};

TEST(MemberGraph, ComponentsMatchSearchEvenIfLinksAreOmitted) {
  constexpr int change_count = 60;
  int link_query_count = 0;
  for (int seed = 1; seed <= select_test_size(40, 1000); ++seed) {
    MemberGraphFuzzer fuzzer(seed);
    fuzzer.add_member();
    for (int step = 0; step < 4 * change_count; ++step) {
      if (step / change_count % 2 == 0) {
        fuzzer.add_member();
      } else {
        fuzzer.remove_member();
      }
      fuzzer.compare_with_search();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    link_query_count += fuzzer.link_query_count;
  }
  EXPECT_GT(link_query_count, 50);
}

}  // namespace
}  // namespace millwright::linking
