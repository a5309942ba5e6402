#include "graph/interleaved_search.hpp"

namespace millwright::graph {
namespace {

/// During a run, the `group` field of a visited node holds this flag plus the index of its visit.
constexpr Index visited_flag = Index{1} << 31U;

}  // namespace

std::span<const InterleavedSearch::DetachedNode> InterleavedSearch::run(Tier& tier, const Tier* lower_tier,
                                                                        std::span<const Index> seeds) {
  tier_ = &tier;
  lower_tier_ = lower_tier;
  group_ = tier.nodes[seeds.front()].group;
  visits_.clear();
  searches_.clear();
  running_searches_.clear();
  detached_nodes_.clear();
  for (Index search = 0; search < seeds.size(); ++search) {
    searches_.push_back({.parent = search});
    running_searches_.push_back(search);
    visit_node(seeds[search], search);
  }

  while (running_searches_.size() > 1) {
    for (const Index search : running_searches_) {
      if (is_running(search)) advance_search(search);
    }
    std::erase_if(running_searches_, [&](Index search) { return !is_running(search); });
  }

  const Index largest = find_largest_fragment();
  for (const Visit& visit : visits_) {
    tier.nodes[visit.node].group = group_;
    if (const Index fragment = find_root(visit.search); fragment != largest)
      detached_nodes_.push_back({fragment, visit.node});
  }
  // Most cuts detach one fragment.
  if (!std::ranges::is_sorted(detached_nodes_, {}, &DetachedNode::fragment))
    std::ranges::stable_sort(detached_nodes_, {}, &DetachedNode::fragment);
  return detached_nodes_;
}

/// If the largest fragment is not that of the remaining search, runs that search to completion.
Index InterleavedSearch::find_largest_fragment() {
  Index largest = none;
  uint32_t remaining_vertex_count = tier_->groups[group_].size;
  for (Index search = 0; search < searches_.size(); ++search) {
    if (searches_[search].parent != search || is_running(search)) continue;
    remaining_vertex_count -= searches_[search].vertex_count;
    if (largest == none || searches_[search].vertex_count > searches_[largest].vertex_count) largest = search;
  }
  if (running_searches_.empty()) return largest;
  const Index last = running_searches_.front();
  if (largest == none || remaining_vertex_count >= searches_[largest].vertex_count) return last;
  while (is_running(last)) advance_search(last);
  return largest;
}

void InterleavedSearch::visit_node(Index node, Index search) {
  const auto visit = static_cast<Index>(visits_.size());
  visits_.push_back({node, search});
  tier_->nodes[node].group = visited_flag + visit;
  Search& state = searches_[search];
  (state.head == none ? state.head : visits_[state.tail].next) = visit;
  state.tail = visit;
  state.vertex_count += lower_tier_ != nullptr ? lower_tier_->groups[node].size : 1;
}

[[gnu::flatten]] void InterleavedSearch::advance_search(Index search) {
  Visit& visit = visits_[searches_[search].head];
  const auto neighbours = tier_->get_neighbours(visit.node);
  if (visit.edges_followed == neighbours.size()) {
    searches_[search].head = visit.next;
    return;
  }
  const Index next = neighbours[visit.edges_followed++];
  const Index group = tier_->nodes[next].group;
  if (group == group_) return visit_node(next, search);
  if (group < visited_flag) return;
  if (const Index other = find_root(visits_[group - visited_flag].search); other != search)
    merge_searches(search, other);
}

/// Both searches are running: a finished search would already have met the other.
void InterleavedSearch::merge_searches(Index search, Index other) {
  Search& target = searches_[search];
  Search& source = searches_[other];
  visits_[target.tail].next = source.head;
  target.tail = source.tail;
  target.vertex_count += source.vertex_count;
  source = {.parent = search};
}

Index InterleavedSearch::find_root(Index search) {
  while (searches_[search].parent != search) {
    Index& parent = searches_[search].parent;
    search = parent = searches_[parent].parent;
  }
  return search;
}

}  // namespace millwright::graph
