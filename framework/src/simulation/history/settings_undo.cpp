#include "simulation/history/settings_undo.hpp"

#include "core/text.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/power_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright::history {
namespace {

/// Each method gives one kind of record its value from before a change. It fails if the blocks no longer
/// permit it.
class SettingsRestorer {
public:
  explicit SettingsRestorer(Simulation& simulation)
      : power_(simulation.get_system<PowerSystem>().power),
        power_system_(simulation.get_system<PowerSystem>()),
        signals_(simulation.get_system<SignalSystem>().signals),
        machines_(simulation.get_system<MachineSystem>().machines) {}

  /// Returns whether it succeeded.
  bool restore_record(const RecordChange& change) {
    switch (change.kind) {
      case RecordKind::power_switch: return restore_switch(change);
      case RecordKind::lever: return signals_.set(change.pos, is_on(change.before)).has_value();
      case RecordKind::pipe: return restore_pipe(change);
      case RecordKind::lock: return restore_lock(change);
      case RecordKind::area: return restore_area(change);
      case RecordKind::power_link: return restore_power_link(change);
      case RecordKind::signal_link: return restore_signal_link(change);
      case RecordKind::store_link: return restore_store_link(change);
      default: return restore_power_overrides(change);
    }
  }

private:
  static bool is_on(const std::optional<RecordCells>& value) { return value && value->get_integer(0) != 0; }

  bool restore_power_overrides(const RecordChange& change) {
    if (power_.queries.find_type(change.pos) == nullptr) return false;
    const auto find_old_integer = [&](size_t index) {
      return change.before ? change.before->find_integer(index) : std::nullopt;
    };
    power_.blocks.modify_overrides(change.pos, [&](power::BlockOverrides& overrides) {
      if (change.kind == RecordKind::load) {
        overrides.mode = change.before ? change.before->get_enum<LoadMode>(0) : LoadMode::idle;
        overrides.idle = find_old_integer(1);
        overrides.active = find_old_integer(2);
        return;
      }
      power::NodeOverrides& node = overrides.get_or_create_node(change.key.get_text(0));
      if (change.kind == RecordKind::node_settings) {
        node.watts = find_old_integer(0);
        node.priority = find_old_integer(1);
        return;
      }
      // Ticks may have charged it since, so the difference is reversed, up to the old charge.
      const int64_t now = power_.get_grid().get_current_tick();
      const Energy stored = node.charge.get_stored_at(now);
      const Energy limit = std::max<Energy>(stored, find_old_integer(0).value_or(0));
      node.charge = {std::clamp<Energy>(stored - change.get_increase(), 0, limit), now, node.charge.rate};
    });
    power_.commands.setting_observer(change.pos);
    return true;
  }

  // A wired switch follows its signal.
  bool restore_switch(const RecordChange& change) {
    const Result<> status = power_system_.set_switch(change.pos, is_on(change.before));
    return status || status.error().code() == "switch_wired";
  }

  bool restore_pipe(const RecordChange& change) {
    const auto filter = machines_.stores.parse_filter(change.before ? change.before->get_text(0) : "");
    const auto priority = static_cast<int32_t>(change.before ? change.before->get_integer(1) : 0);
    return filter && machines_.stores.pipes.set_pipe(change.pos, *filter, priority);
  }

  bool restore_lock(const RecordChange& change) {
    const JobOwner owner{change.key.get_enum<MachineScope>(0), change.key.get_id(1), change.key.get_id(2)};
    machines_.restore_lock(change.pos, owner, change.before ? change.before->get_id(0) : Id());
    return true;
  }

  bool restore_area(const RecordChange& change) {
    const std::string_view name = change.key.get_text(0);
    if (!change.before) return power_.commands.remove_area(name).has_value();
    if (!change.after && !power_.commands.create_area(name, {change.pos, change.other_pos})) return false;
    for (size_t index = 0; index < change.before->size(); index += 2) {
      if (!power_.commands.set_channel(name, change.before->get_enum<Channel>(index),
                                       change.before->get_enum<ChannelMode>(index + 1)))
        return false;
    }
    return true;
  }

  bool restore_power_link(const RecordChange& change) {
    const NodeRef from{change.pos, change.key.get_text(0)};
    const NodeRef to{change.other_pos, change.key.get_text(1)};
    if (change.before) {
      return power_.commands
          .link_nodes(from, to, change.before->find_integer(0), change.before->get_integer(1) != 0)
          .has_value();
    }
    // Unlinking removes a one-way link in the opposite direction too.
    const std::vector<PowerLink> links = power_.get_links().get_links_between(from.pos, to.pos);
    if (!power_.commands.unlink_nodes(from, to)) return false;
    const auto opposite = std::ranges::find_if(links, [&](const PowerLink& link) {
      return link.from.pos == to.pos && link.from.node == to.node && link.to.node == from.node;
    });
    return opposite == links.end() || power_.commands.link_nodes(to, from, opposite->limit, true);
  }

  bool restore_signal_link(const RecordChange& change) {
    if (change.before) return signals_.link(change.pos, change.other_pos).has_value();
    return signals_.unlink(change.pos, change.other_pos).has_value();
  }

  bool restore_store_link(const RecordChange& change) {
    const RecordCells& key = change.key;
    if (!change.before) {
      const auto has_key = [&](const StoreLink& link) {
        return link.get_filter_text() == key.get_text(0) && link.from_store == key.get_text(1) &&
               link.to_store == key.get_text(2);
      };
      return machines_.stores.delete_links(change.pos, change.other_pos, has_key).has_value();
    }
    const auto filter = machines_.stores.parse_filter(key.get_text(0));
    const TransferRate rate{change.before->get_integer(0), change.before->get_integer(1)};
    return filter &&
           machines_.stores.create_link({change.pos, change.other_pos, *filter, std::string(key.get_text(1)),
                                         std::string(key.get_text(2)), rate});
  }

  Power& power_;
  PowerSystem& power_system_;
  Signals& signals_;
  Machines& machines_;
};

/// A gate, sensor, clock or button returns with its state, so that a latch keeps its value. One that the
/// entry only affected is restored if nothing has happened since.
void restore_signal_outputs(UndoContext& context) {
  Signals& signals = context.simulation.get_system<SignalSystem>().signals;
  const int64_t elapsed_ticks = context.simulation.get_current_tick() - context.entry.tick;
  for (const RecordChange& change : context.records) {
    if (change.kind != RecordKind::signal_output) continue;
    const std::optional<RecordCells>& before = change.before;
    if (context.replaced_blocks.contains(change.pos) ? !before : !context.is_newest || elapsed_ticks != 0)
      continue;
    std::vector<int64_t> flip_ticks;
    for (const std::string_view word : split(before ? before->get_text(2) : "", ' ')) {
      const std::optional<int64_t> tick = parse_integer(word);
      if (tick && *tick > context.entry.tick) flip_ticks.push_back(*tick + elapsed_ticks);
    }
    signals.restore_output(change.pos, change.key.get_enum<SignalKind>(0),
                           before && before->get_integer(0) != 0,
                           before ? before->find_integer(1).value_or(0) : 0, flip_ticks);
  }
}

}  // namespace

void restore_settings(UndoContext& context) {
  restore_signal_outputs(context);
  SettingsRestorer restorer(context.simulation);
  // Additions are removed first, because an old link or area may exclude a new one.
  for (const bool is_addition : {true, false}) {
    for (const RecordChange& change : context.records) {
      if (change.kind <= RecordKind::remainder || change.kind >= RecordKind::assembly ||
          change.before.has_value() == is_addition)
        continue;
      const bool is_on_replaced_block =
          change.kind != RecordKind::area && (context.replaced_blocks.contains(change.pos) ||
                                              context.replaced_blocks.contains(change.other_pos));
      if (is_addition && is_on_replaced_block) continue;
      if (!context.later_changes.conflicts_with_record(change) && restorer.restore_record(change)) {
        context.has_restored = true;
      } else {
        context.add_conflict(context.replaced_blocks.contains(change.pos) ? change.other_pos : change.pos);
      }
    }
  }
}

}  // namespace millwright::history
