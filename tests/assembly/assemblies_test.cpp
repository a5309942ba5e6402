#include "assembly/assemblies.hpp"

#include <numeric>

#include <gtest/gtest.h>

#include "assembly/model.hpp"
#include "assembly/nesting.hpp"
#include "core/json.hpp"

#include "support/memory_rows.hpp"
#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

using Change = InstanceChange::Kind;

/// Feeds the same synthetic instances to Assemblies, to the reference model, and to a mirror built only from
/// the change events.
class AssemblyFuzzer {
public:
  /// Without `uses_nesting` there are two flat definitions and one owner.
  AssemblyFuzzer(uint64_t seed, bool uses_nesting)
      : random_(seed), side_length_(random_.next_int(3, 9)), uses_nesting_(uses_nesting) {
    reload();
    update_mirror();
  }

  void run_step() {
    const int choice = random_.next_int(1, 100);
    if (choice <= 6) {
      reload();
    } else if (choice <= 12) {
      restart();
    } else if (choice <= 20) {
      run_failing_transaction();
    } else {
      run_command();
    }
    update_mirror();
  }

  void compare_with_model() {
    ASSERT_EQ(assemblies_->size(), model_.groups.size());
    ASSERT_EQ(mirror_.size(), model_.groups.size());
    for (const auto& [id, group] : model_.groups) {
      const Assembly* assembly = assemblies_->find(id);
      ASSERT_NE(assembly, nullptr);
      compare_assembly(*assembly, group);
    }
    for (const auto& [id, instance] : instances_) {
      const Assembly* assembly = assemblies_->find_by_member(id);
      bool is_finished = assembly != nullptr;
      for (; assembly != nullptr; assembly = assembly->get_parent()) {
        is_finished &= assembly->get_state() == "formed" &&
                       (assembly->get_parent() != nullptr || !model_.is_nestable(assembly->definition));
      }
      ASSERT_EQ(assemblies_->explain_structure(id).empty(), is_finished);
    }
  }

  /// Counts the changes of assemblies that have children.
  std::map<AssemblyChange::Kind, int> nested_change_counts;
  int max_depth = 0;
  int atomic_count = 0;
  std::map<AssemblyChange::Kind, int> change_counts;

private:
  std::unique_ptr<Assemblies> create_assemblies() {
    return std::make_unique<Assemblies>(save_.get_changes(), is_port);
  }
  static bool is_port(Pos pos) { return (pos.x + 2 * pos.z) % 3 == 0; }
  Id pick_multiblock() { return Id(random_.choose({"t:a", "t:b", "t:c"})); }

  std::string pick_actor() {
    return uses_nesting_ ? random_.choose({"alice", "alice", "alice", "bob", ""}) : "";
  }

  static AssemblyModel::Members get_member_roles(const Assembly& assembly) {
    AssemblyModel::Members members;
    for (const auto& [role, instances] : assembly.get_roles()) {
      for (const auto& [id, instance] : instances) members[id] = role;
    }
    for (const auto& [role, children] : assembly.get_child_roles()) {
      for (const auto& [id, child] : children) members[to_structure_id(id)] = role;
    }
    return members;
  }

  void compare_assembly(const Assembly& assembly, const AssemblyModel::Group& group) {
    ASSERT_EQ(assembly.definition, group.definition);
    ASSERT_EQ(assembly.formed_by, group.formed_by);
    ASSERT_EQ(get_member_roles(assembly), group.members);
    ASSERT_EQ(assembly.get_state(), model_.get_state(group));
    ASSERT_EQ(assembly.get_parent(), assemblies_->find(model_.find_owner(to_structure_id(assembly.id))));
    ASSERT_EQ(mirror_.at(assembly.id), std::pair(group.members, model_.get_state(group)));
    ASSERT_EQ(to_json(to_object(assembly.get_stats())), to_json(to_object(compute_expected_stats(assembly))));
    for (const auto& [key, value] : compute_expected_stats(assembly))
      ASSERT_EQ(assembly.find_stat(key), value);
    ASSERT_EQ(assembly.find_stat("unknown"), std::nullopt);
    ASSERT_TRUE(
        std::ranges::equal(assembly.get_members(), model_.collect_multiblocks(group), {}, &Instance::id));
    StructureId master = model_.find_master_member(group);
    int depth = 1;
    for (; is_assembly_id(master); ++depth)
      master = model_.find_master_member(model_.groups.at(to_assembly_id(master)));
    ASSERT_EQ(assembly.get_master().id, master);
    max_depth = std::max(max_depth, depth);
  }

  /// Also applies to a broken assembly, which retains its members.
  static Stats compute_expected_stats(const Assembly& assembly) {
    std::vector<Decimal> values;
    const auto append_value = [&](const Stats& stats) {
      if (!stats.empty()) values.push_back(stats.at("p"));
    };
    for (const auto& [role, members] : assembly.get_roles()) {
      for (const auto& [id, instance] : members) {
        if (instance->state == InstanceState::formed) append_value(instance->stats);
      }
    }
    for (const auto& [role, children] : assembly.get_child_roles()) {
      for (const auto& [id, child] : children) {
        if (child->condition == AssemblyCondition::formed) append_value(compute_expected_stats(*child));
      }
    }
    if (!assembly.resolved_definition || values.empty()) return {};
    const Decimal sum = std::accumulate(values.begin(), values.end(), Decimal());
    const std::map<StatMerge, Decimal> merged{{StatMerge::sum, sum},
                                              {StatMerge::min, std::ranges::min(values)},
                                              {StatMerge::max, std::ranges::max(values)},
                                              {StatMerge::avg, sum / std::ssize(values)}};
    return {{"p", merged.at(assembly.resolved_definition->aggregate_stats.at("p"))}};
  }

  static Id get_assembly_id(int index) { return Id("t:x" + to_text(index)); }

  /// A role usually takes an earlier definition. Otherwise it may invert the levels, or make a cycle.
  void pick_member_definition(Role& role, int definition_index) {
    role.is_assembly = uses_nesting_ && random_.next_bool(definition_index > 0 ? 55 : 4);
    const int earlier_index = random_.next_bool(70) ? definition_index - 1 : 0;
    role.definition = !role.is_assembly ? pick_multiblock()
                                        : get_assembly_id(definition_index > 0 && random_.next_bool(92)
                                                              ? earlier_index
                                                              : random_.next_int(1, 3));
  }

  AssemblyDefinition generate_definition(int definition_index, const AssemblyDefinition* previous) {
    AssemblyDefinition definition{.id = get_assembly_id(definition_index),
                                  .fingerprint = Hash(to_text(++version_counter_))};
    const int role_count = random_.next_int(1, 3);
    for (int index = 0; index < role_count; ++index) {
      const size_t min = index == 0 ? random_.next_int(1, 2) : random_.next_int(0, 1);
      Role& role = definition.roles.emplace_back();
      if (previous != nullptr && index < std::ssize(previous->roles) && random_.next_bool(80)) {
        role = previous->roles[index];
      } else {
        pick_member_definition(role, definition_index);
      }
      role.name = "r" + to_text(index);
      role.min = min;
      role.max = min + random_.choose({0, 1, 2, 9});
    }
    definition.same_owner = uses_nesting_ && random_.next_bool(20);
    if (uses_nesting_ && random_.next_bool(15)) definition.formation_policy = FormationPolicy::atomic;
    const auto pick_role = [&] { return static_cast<size_t>(random_.next_int(0, role_count - 1)); };
    for (int count = random_.next_int(0, 4); count > 0; --count) {
      const auto type = static_cast<ConnectionType>(random_.next_int(0, 3));
      const int radius = type == ConnectionType::proximity ? random_.choose({0, 1, 2, 5}) : 1;
      definition.connections.push_back({pick_role(), pick_role(), type, radius, random_.next_bool(50)});
    }
    if (random_.next_bool(60)) definition.master_role = pick_role();
    definition.break_policy = static_cast<BreakPolicy>(random_.next_int(0, 2));
    definition.priority = random_.next_int(0, 1);
    definition.aggregate_stats["p"] = static_cast<StatMerge>(random_.next_int(0, 3));
    return definition;
  }

  void reload() {
    for (int index = 0; index < (uses_nesting_ ? 4 : 2); ++index) {
      auto& source = sources_.by_id[get_assembly_id(index)];
      if (!source || !definitions_.by_id.contains(source->id) || random_.next_bool(uses_nesting_ ? 20 : 40))
        source = std::make_shared<AssemblyDefinition>(generate_definition(index, source.get()));
    }
    definitions_ = sources_;
    std::erase_if(definitions_.by_id, [&](const auto&) { return random_.next_bool(uses_nesting_ ? 4 : 10); });
    remove_invalid_nesting(definitions_);
    generate_changes(true);
    assemblies_->set_definitions(definitions_, changes_);
    model_.apply_changes(batch_, &definitions_);
  }

  void restart() {
    save_.close();
    assemblies_ = create_assemblies();
    assemblies_->set_definitions(definitions_, {});
    std::vector<std::shared_ptr<const Instance>> instances;
    instances.reserve(instances_.size());
    for (const auto& [id, instance] : instances_) instances.push_back(instance);
    save_.open(*assemblies_, instances);
  }

  void run_command() {
    const int choice = instances_.empty() ? 100 : random_.next_int(1, 100);
    if (choice <= 10) {
      const InstanceId id = random_.choose(instances_).first;
      const std::string actor = pick_actor();
      assemblies_->try_form(id, actor);
      model_.try_form(id, actor);
    } else if (choice <= 20 && !definitions_.by_id.empty()) {
      link_candidates(*random_.choose(definitions_.by_id).second);
    } else {
      generate_changes(false);
      assemblies_->apply_changes(changes_);
      model_.apply_changes(batch_);
    }
  }

  void link_candidates(const AssemblyDefinition& definition) {
    std::vector<InstanceId> candidates(random_.next_int(1, 8));
    for (InstanceId& id : candidates) id = random_.choose(instances_).first;
    const std::set<Id> inner_definitions = collect_inner_definitions(definitions_, definition).assemblies;
    const std::string actor = pick_actor();
    const Assembly* assembly = assemblies_->link_candidates(definition.id, candidates, {}, actor);
    EXPECT_EQ(assembly != nullptr ? assembly->id : 0,
              model_.link_candidates(definition.id, inner_definitions, candidates, actor));
    if (assembly != nullptr && definition.formation_policy == FormationPolicy::atomic) ++atomic_count;
  }

  /// Restores the instances as Multiblocks does, and the model by assignment.
  void run_failing_transaction() {
    const AssemblyModel old_model = model_;
    const auto old_instances = instances_;
    const InstanceId old_last_id = last_id_;
    std::map<InstanceId, Instance> old_values;
    for (const auto& [id, instance] : instances_) old_values.emplace(id, *instance);
    std::map<InstanceId, std::shared_ptr<const Instance>> changed_instances;
    ChangeSet& change_set = save_.get_changes();
    change_set.begin_transaction();
    for (int count = random_.next_int(1, 4); count > 0; --count) {
      changes_.clear();
      run_command();
      update_mirror();
      for (const InstanceChange& change : changes_)
        changed_instances.emplace(change.instance->id, change.instance);
    }
    std::vector<InstanceChange> batch;
    for (const auto& [id, instance] : changed_instances) {
      if (old_instances.contains(id)) {
        *old_instances.at(id) = old_values.at(id);
        batch.push_back({instances_.contains(id) ? Change::altered : Change::formed, instance});
      } else if (instances_.contains(id)) {
        batch.push_back({Change::broken, instance});
      }
    }
    assemblies_->roll_back(batch);
    change_set.restore_simple_values();
    EXPECT_EQ(change_set.find_unrestored_table(), "");
    change_set.end_transaction();
    model_ = old_model;
    instances_ = old_instances;
    last_id_ = old_last_id;
  }

  void randomize_cells(Instance& instance, Pos corner) {
    const CellSet previous_cells = instance.cells;
    while (instance.cells == previous_cells) {
      instance.cells = CellSet({corner, corner + Pos{2, 0, 1}});
      instance.cells.insert(corner);
      instance.bounds = Box::from_pos(instance.core = corner);
      for (int extra = random_.next_int(0, 3); extra > 0; --extra) {
        const Pos pos = random_.next_pos(instance.cells.get_bounds());
        instance.cells.insert(pos);
        instance.bounds = instance.bounds.unite(Box::from_pos(pos));
      }
    }
  }

  void record_change(Change kind, const std::shared_ptr<Instance>& instance, bool links_may_differ = true) {
    changes_.push_back({kind, instance});
    if (kind == Change::broken) instance->state = InstanceState::unformed;
    if (random_.next_bool(70)) instance->stats["p"] = Decimal(random_.next_int(-5, 20));
    if (!links_may_differ) return;
    auto& structure = batch_[instance->id];
    if (kind == Change::broken) {
      instances_.erase(instance->id);
      return;
    }
    structure = {
        instance->definition, {}, {}, instance->state == InstanceState::dormant, instance->formed_by};
    instance->cells.for_each([&](Pos pos) {
      structure->cells.insert(pos);
      if (is_port(pos)) structure->ports.insert(pos);
    });
  }

  void mutate_instance(const std::shared_ptr<Instance>& instance, bool reloading) {
    const bool dormant = instance->state == InstanceState::dormant;
    if (random_.next_bool(reloading ? 15 : 60)) return record_change(Change::broken, instance);
    if (dormant || (reloading && random_.next_bool(70))) {
      instance->state = dormant ? InstanceState::formed : InstanceState::dormant;
      return record_change(dormant ? Change::reactivated : Change::became_dormant, instance);
    }
    // The model treats every structure in its batch as changed in shape, so only those are passed to it.
    const bool changes_shape = random_.next_bool(60) && has_role(instance->definition);
    if (changes_shape) randomize_cells(*instance, instance->core);
    record_change(Change::altered, instance, changes_shape);
  }

  bool has_role(const Id& multiblock) const {
    return !reloading_ && std::ranges::any_of(definitions_.by_id, [&](const auto& entry) {
      return std::ranges::count(entry.second->roles, multiblock, &Role::definition) > 0;
    });
  }

  void generate_changes(bool reloading) {
    reloading_ = reloading;
    changes_.clear();
    batch_.clear();
    for (int count = random_.choose({1, 1, 1, 2, 5}); count > 0; --count) {
      if (random_.next_int(1, 30) <= std::ssize(instances_)) {
        const auto instance = random_.choose(instances_).second;
        if (!batch_.contains(instance->id)) mutate_instance(instance, reloading);
        continue;
      }
      const auto instance = std::make_shared<Instance>(Instance{++last_id_, pick_multiblock()});
      randomize_cells(*instance, random_.next_pos({{-2, 0, -2}, {side_length_ - 2, 1, side_length_ - 2}}));
      instance->formed_by = pick_actor();
      instances_[instance->id] = instance;
      record_change(Change::formed, instance);
    }
  }

  void update_mirror() {
    using enum AssemblyChange::Kind;
    for (const AssemblyChange& change : assemblies_->take_changes()) {
      const AssemblyId id = change.assembly->id;
      ++change_counts[change.kind];
      if (!change.assembly->get_child_roles().empty()) ++nested_change_counts[change.kind];
      const StructureId member = change.child ? to_structure_id(change.child->id) : change.get_subject().id;
      ASSERT_EQ(mirror_.contains(id), change.kind != formed);
      auto& [members, state] = mirror_[id];
      if (change.kind == formed)
        mirror_[id] = {get_member_roles(*change.assembly), std::string(change.assembly->get_state())};
      if (change.kind == member_joined) {
        EXPECT_TRUE(members.emplace(member, change.role).second);
      }
      if (change.kind == member_left) {
        EXPECT_EQ(members.extract(member).mapped(), change.role);
      }
      if (change.kind == state_changed) {
        EXPECT_EQ(std::exchange(state, change.state), change.previous_state);
      }
      if (change.kind == broken) {
        EXPECT_EQ(mirror_.extract(id).mapped().first, get_member_roles(*change.assembly));
        EXPECT_EQ(change.assembly->get_stats(), compute_expected_stats(*change.assembly));
      }
    }
  }

  Random random_;
  int side_length_;
  bool uses_nesting_;
  int version_counter_ = 0;
  InstanceId last_id_ = 0;
  bool reloading_ = false;
  /// Includes the definitions that are deleted or invalid.
  AssemblyDefinitions sources_;
  AssemblyDefinitions definitions_;
  std::map<InstanceId, std::shared_ptr<Instance>> instances_;
  std::vector<InstanceChange> changes_;
  std::map<InstanceId, std::optional<AssemblyModel::Structure>> batch_;
  SystemSave save_;
  std::unique_ptr<Assemblies> assemblies_ = [this] {
    auto assemblies = create_assemblies();
    save_.open(*assemblies, std::span<const std::shared_ptr<const Instance>>());
    return assemblies;
  }();
  AssemblyModel model_;
  std::map<AssemblyId, std::pair<AssemblyModel::Members, std::string>> mirror_;
};

TEST(Assemblies, MatchReferenceModelAcrossEditsReloadsRollbacksAndRestarts) {
  std::map<AssemblyChange::Kind, int> change_counts;
  for (int seed = 1; seed <= select_test_size(150, 3000); ++seed) {
    AssemblyFuzzer fuzzer(seed, false);
    for (int step = 0; step < 120; ++step) {
      fuzzer.run_step();
      fuzzer.compare_with_model();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    for (const auto& [kind, count] : fuzzer.change_counts) change_counts[kind] += count;
  }
  for (const std::string_view kind : get_enum_names(AssemblyChange::Kind{})) {
    EXPECT_GT(change_counts[*parse_enum<AssemblyChange::Kind>(kind)], 250) << kind;
  }
}

TEST(Assemblies, NestedAtomicAndSameOwnerAssembliesMatchReferenceModel) {
  std::map<AssemblyChange::Kind, int> change_counts;
  int max_depth = 0;
  int atomic_count = 0;
  for (int seed = 1; seed <= select_test_size(150, 3000); ++seed) {
    AssemblyFuzzer fuzzer(seed, true);
    for (int step = 0; step < 120; ++step) {
      fuzzer.run_step();
      fuzzer.compare_with_model();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    for (const auto& [kind, count] : fuzzer.nested_change_counts) change_counts[kind] += count;
    max_depth = std::max(max_depth, fuzzer.max_depth);
    atomic_count += fuzzer.atomic_count;
  }
  for (const std::string_view kind : get_enum_names(AssemblyChange::Kind{})) {
    EXPECT_GT(change_counts[*parse_enum<AssemblyChange::Kind>(kind)], 100) << kind;
  }
  EXPECT_GE(max_depth, 3);
  EXPECT_GT(atomic_count, 20);
}

TEST(Assemblies, MemberMissingFromSaveKeepsAssemblyPartialUntilNextChange) {
  const auto definition = std::make_shared<AssemblyDefinition>(
      AssemblyDefinition{.id = Id("t:line"), .roles = {{"pipe", Id("t:pipe"), 2, 9}}});
  std::vector<std::shared_ptr<const Instance>> pipes;
  std::vector<InstanceChange> changes;
  for (int x = 1; x <= 3; ++x) {
    pipes.push_back(std::make_shared<Instance>(Instance{
        x, Id("t:pipe"), InstanceState::formed, CellSet::from_pos({x, 0, 0}), Box::from_pos({x, 0, 0})}));
    changes.push_back({Change::formed, pipes.back()});
  }
  SystemSave save;
  const auto create_assemblies = [&](size_t count) {
    auto assemblies = std::make_unique<Assemblies>(save.get_changes(), [](Pos) { return false; });
    assemblies->set_definitions({{{definition->id, definition}}}, {});
    save.open(*assemblies, std::span(pipes).first(count));
    return assemblies;
  };
  auto assemblies = create_assemblies(0);
  assemblies->apply_changes(changes);
  for (int restart = 0; restart < 2; ++restart) {
    save.close();
    assemblies = create_assemblies(2);
    EXPECT_EQ(assemblies->find(1)->get_state(), "partial");
    EXPECT_EQ(assemblies->explain_structure(1).at(0).reason.message(),
              "Member 3 in role 'pipe' is missing from the save");
  }
  assemblies->try_form(1);
  EXPECT_EQ(assemblies->find(1)->get_state(), "formed");
  save.close();
  EXPECT_EQ(create_assemblies(2)->find(1)->get_state(), "formed");
  save.close();
  EXPECT_EQ(create_assemblies(0)->size(), 0);
}

}  // namespace
}  // namespace millwright
