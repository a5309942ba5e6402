#include "assembly/definition.hpp"
#include "multiblock/instance.hpp"

namespace millwright {
namespace {

/// Also the saved value of `custom_state` after `assembly state POS running`.
constexpr std::string_view running_state = "running";

/// Returns the members that `roles` has in the master role, or null. `definition` may be null.
template <class Roles>
const typename Roles::mapped_type* find_master_role(const Roles& roles,
                                                    const AssemblyDefinition* definition) {
  if (definition == nullptr || !definition->master_role) return nullptr;
  return find_or_null(roles, definition->roles[*definition->master_role].name);
}

/// Returns the oldest of `preferred_members`, or of all `roles` if that is null.
template <class Roles>
const auto& get_oldest_member(const Roles& roles, const typename Roles::mapped_type* preferred_members) {
  if (preferred_members != nullptr) return preferred_members->begin()->second;
  const auto get_oldest_id = [](const auto& role) { return role.second.begin()->first; };
  return std::ranges::min_element(roles, {}, get_oldest_id)->second.begin()->second;
}

template <class Roles>
void erase_from_roles(Roles& roles, int64_t id) {
  for (auto& [role, members] : roles) members.erase(id);
  std::erase_if(roles, [](const auto& role) { return role.second.empty(); });
}

}  // namespace

std::string_view Assembly::get_state() const {
  if (condition != AssemblyCondition::formed) return get_enum_name(condition);
  if (working) return running_state;
  return custom_state.empty() ? get_enum_name(condition) : custom_state;
}

bool Assembly::is_running() const {
  return condition == AssemblyCondition::formed && (working || custom_state == running_state);
}

size_t Assembly::size() const {
  size_t count = 0;
  for (const auto& [role, members] : roles_) count += members.size();
  for (const auto& [role, children] : child_roles_) count += children.size();
  return count;
}

void Assembly::append_members(std::optional<std::string_view> role,
                              std::vector<const Instance*>& output) const {
  for (const auto& [name, members] : roles_) {
    if (role && name != *role) continue;
    for (const auto& [member, instance] : members) output.push_back(instance.get());
  }
  for (const auto& [name, children] : child_roles_) {
    if (role && name != *role) continue;
    for (const auto& [child_id, child] : children) child->append_members({}, output);
  }
}

std::vector<const Instance*> Assembly::get_members(std::optional<std::string_view> role) const {
  std::vector<const Instance*> result;
  append_members(role, result);
  if (!child_roles_.empty()) {
    std::ranges::sort(result, {}, &Instance::id);
    return result;
  }
  // The members of each role are in order already.
  for (auto middle = result.begin(); middle != result.end();) {
    const auto end = std::ranges::is_sorted_until(middle, result.end(), {}, &Instance::id);
    middle = std::ranges::inplace_merge(result.begin(), middle, end, {}, &Instance::id);
  }
  return result;
}

std::string_view Assembly::get_role(InstanceId member) const {
  for (const auto& [role, members] : roles_) {
    if (members.contains(member)) return role;
  }
  for (const auto& [role, children] : child_roles_) {
    for (const auto& [child_id, child] : children) {
      if (!child->get_role(member).empty()) return role;
    }
  }
  return {};
}

const Assembly* Assembly::find_master_child() const {
  if (child_roles_.empty()) return nullptr;
  const Children* children = find_master_role(child_roles_, resolved_definition.get());
  if (children == nullptr && !roles_.empty()) return nullptr;
  return get_oldest_member(child_roles_, children).get();
}

const std::shared_ptr<const Instance>& Assembly::find_master() const {
  if (const Assembly* child = find_master_child()) return child->find_master();
  return get_oldest_member(roles_, find_master_role(roles_, resolved_definition.get()));
}

Decimal Assembly::aggregate_stat(const std::string& key, const StatAccumulator& total) const {
  const Decimal sum = Decimal::from_units(total.sum, Decimal::scale_factor);
  const std::array merged{sum, total.value_counts.begin()->first, total.value_counts.rbegin()->first,
                          sum / total.count};
  return merged[static_cast<size_t>(resolved_definition->aggregate_stats.at(key))];
}

Stats Assembly::get_stats() const {
  Stats stats;
  for (const auto& [key, total] : totals_) stats.emplace(key, aggregate_stat(key, total));
  return stats;
}

std::optional<Decimal> Assembly::find_stat(std::string_view key) const {
  const auto entry = totals_.find(key);
  return entry != totals_.end() ? std::optional(aggregate_stat(entry->first, entry->second)) : std::nullopt;
}

void Assembly::accumulate_stats(const Stats& member_stats, int sign) {
  for (const auto& [key, value] : member_stats) {
    StatAccumulator& total = totals_[key];
    total.sum += sign * value.to_units(Decimal::scale_factor);
    total.count += sign;
    const int64_t value_count = total.value_counts[value] += sign;
    if (value_count == 0) total.value_counts.erase(value);
    if (total.count == 0) totals_.erase(key);
  }
}

void Assembly::insert_member(std::string_view role, std::shared_ptr<const Instance> member) {
  const InstanceId key = member->id;
  Members& members = roles_[std::string(role)];
  members.emplace_hint(members.end(), key, std::move(member));
}

void Assembly::erase_member(InstanceId member) {
  erase_from_roles(roles_, member);
}

void Assembly::insert_child(std::string_view role, std::shared_ptr<const Assembly> child) {
  const AssemblyId key = child->id;
  child_roles_[std::string(role)].emplace(key, std::move(child));
}

void Assembly::erase_child(AssemblyId child) {
  erase_from_roles(child_roles_, child);
}

std::vector<const Instance*> AssemblyChange::list_moved_multiblocks() const {
  if (child) return child->get_members();
  if (member) return {member.get()};
  return {};
}

}  // namespace millwright
