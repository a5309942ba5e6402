#include "power/node_settings.hpp"

#include <cassert>

namespace millwright::power {

void NodeSettings::update_node(const FoundNode& found) {
  const NodeDefinition& definition = found.get_definition();
  const NodeType type = definition.spec.type;
  if (type == NodeType::connector || type == NodeType::battery) return;
  const NodeOverrides* node = overrides_.find_node(found.pos, definition.name);
  grid_.set_priority(found.node,
                     node != nullptr && node->priority ? *node->priority : definition.spec.priority);
  if (found.type->is_controller_node(found.index)) return;

  Milliwatts watts = definition.stat ? stats_.at(found.pos)[found.index] : definition.spec.watts;
  if (node != nullptr) watts = node->watts.value_or(watts);
  JobWatts* job = type != NodeType::acceptor ? job_watts_.find(found.pos) : nullptr;
  if (job != nullptr && found.type->find_first_node(type) == found.index) {
    const size_t index = JobWatts::get_index(type);
    job->nodes[index] = found.node;
    if (job->watts[index] != JobWatts::unset) watts = job->watts[index];
  }
  if (grid_.set_watts(found.node, watts)) last_tick_.invalidate();
}

void NodeSettings::add_block(Pos pos, const PowerType& type) {
  if (!type.has_stats()) return;
  assert(!stats_.contains(pos));
  stats_[pos].resize(type.nodes.size());
  stale_stats_.push_back(pos);
}

void NodeSettings::remove_block(Pos pos, const PowerType& type, bool is_rebuilt) {
  if (type.has_stats()) stats_.erase(pos);
  if (!is_rebuilt) job_watts_.erase(pos);
  if (JobWatts* job = job_watts_.find(pos)) job->nodes = JobWatts().nodes;
}

void NodeSettings::set_job_watts(Pos pos, NodeType type, std::optional<Milliwatts> watts) {
  assert(type == NodeType::producer || type == NodeType::consumer);
  const auto found = wiring_.find_first_node(pos, type);
  if (found || job_watts_.contains(pos)) {
    JobWatts& job = job_watts_[pos];
    job.watts[JobWatts::get_index(type)] = watts ? std::max<Milliwatts>(*watts, 0) : JobWatts::unset;
    if (job.watts == JobWatts().watts) job_watts_.erase(pos);
  }
  if (found) update_node(*found);
}

PowerNode NodeSettings::find_job_node(Pos pos, NodeType type) const {
  const JobWatts* job = job_watts_.find(pos);
  return job != nullptr ? job->nodes[JobWatts::get_index(type)] : no_power_node;
}

void NodeSettings::invalidate_stats(const Box& box) {
  for_each_in_box(stats_, box, [&](Pos pos, const auto&) { stale_stats_.push_back(pos); });
}

void NodeSettings::read_stats(const StatSource& source) {
  sort_unique(stale_stats_);
  for (const Pos pos : std::exchange(stale_stats_, {})) {
    wiring_.for_each_node(pos, [&](const FoundNode& found) {
      const auto& stat = found.get_definition().stat;
      if (!stat) return;
      stats_.at(pos)[found.index] = clamp_to_milliwatts(source(pos, *stat).value_or(Decimal()));
      update_node(found);
    });
  }
}

}  // namespace millwright::power
