#pragma once

// The only header that a game needs to include. docs/embedding.md is its manual.

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "millwright/builders.hpp"
#include "millwright/command.hpp"
#include "millwright/events.hpp"
#include "millwright/simulation/handle.hpp"
#include "millwright/statistics.hpp"
#include "millwright/structures.hpp"
#include "millwright/units.hpp"

namespace millwright {

class Machinery;

/// Totals over a set of batteries, in milliwatt-ticks. `as_joules` converts them.
struct StoredEnergy {
  Int128 stored = 0;
  Int128 capacity = 0;
};

/// A handle to one multiblock and, through it, to its assembly. It stores only an id, so it can be copied and
/// stays valid for the lifetime of its Machinery. Once the multiblock is gone, queries return empty results
/// and transfers move nothing. A transfer returns the amount moved, and fails if `amount` is negative.
class Controller {
public:
  /// An empty value selects every role.
  using RoleName = std::optional<std::string_view>;

  InstanceId get_id() const { return id_; }
  /// Returns the multiblock, or null. The pointer is valid until the next change.
  const Instance* instance() const;
  /// Returns its assembly, or null. The pointer is valid until the next change.
  const Assembly* assembly() const;
  /// Returns a handle to the same multiblock whose assembly is the parent of this one's.
  Controller get_parent() const { return {*machinery_, id_, parent_index_ + 1}; }
  /// Whether it came from get_parent. With no assembly, such a handle has no stores.
  bool is_parent_handle() const { return parent_index_ > 0; }
  /// Returns the multiblocks of its assembly that have `role`, oldest first.
  std::vector<Controller> members(RoleName role = {}) const;

  /// Returns the total of the batteries of its assembly.
  StoredEnergy energy() const;
  /// Charges those batteries by up to `amount`, oldest member first.
  Result<Energy> insert_energy(Energy amount) const;
  /// Discharges those batteries by up to `amount`, oldest member first.
  Result<Energy> extract_energy(Energy amount) const;

  /// Returns the total of the stores of the members that have `role`. A multiblock that is in no assembly has
  /// no role, and uses its own stores.
  Contents contents(RoleName role = {}) const;
  /// Adds up to `amount` of `resource` to those stores, oldest member first. Skips output stores.
  Result<int64_t> insert(std::string_view resource, int64_t amount, RoleName role = {}) const;
  /// Removes up to `amount` of `resource` from those stores, oldest member first.
  Result<int64_t> extract(std::string_view resource, int64_t amount, RoleName role = {}) const;

  /// Returns the capability that the core of each formed member in `role` provides on `side`. See
  /// Machinery::provide.
  template <class Capability>
  std::vector<Capability> collect(RoleName role = {}, std::optional<Direction> side = {}) const;

  friend bool operator==(Controller, Controller) = default;

private:
  friend class Machinery;
  Controller(Machinery& machinery, InstanceId id, int parent_index = 0)
      : machinery_(&machinery), id_(id), parent_index_(parent_index) {}

  Machinery* machinery_;
  InstanceId id_;
  /// 0 selects the innermost assembly.
  int parent_index_;
};

/// Identifies a callback for Machinery::remove_callback. Ids are never reused.
enum class CallbackId : uint64_t {};

/// What an edit did.
struct EditSummary {
  uint64_t changed_count = 0;
  /// What the replaced blocks held, with the refunds of their jobs. A game spawns these as items.
  Contents dropped;
};

/// A recipe in progress.
struct JobStatus {
  Id recipe;
  /// The number of times that the job runs the recipe at once.
  int64_t batch = 1;
  /// The duration at full power.
  int64_t ticks = 0;
  /// The progress is `completed_work / total_work`. Both are ticks, or energy for a generator.
  int64_t completed_work = 0;
  int64_t total_work = 0;
  /// What the job draws, or can generate.
  Milliwatts watts = 0;
};

/// A multiblock or an assembly that runs recipes.
struct MachineStatus {
  Id definition;
  Pos core;
  MachineState state = MachineState::idle;
  /// Why the machine is not running.
  std::optional<Error> reason;
  std::optional<JobStatus> job;
  /// The only recipe that it may start, or the empty id.
  Id locked_recipe;
};

/// The power of one block. The flows are those of the last tick, at the block's first node of each type.
struct PowerStatus {
  /// Whether its consumer or load was served, or else whether any of its nodes had a flow.
  bool is_powered = false;
  Milliwatts produced = 0;
  Milliwatts consumed = 0;
  Milliwatts accepted = 0;
  /// The total of its batteries.
  StoredEnergy energy;
};

/// The interface through which a game drives the machines of one world. Not thread-safe.
///
/// When a call returns, all its effects are complete: structures have formed or broken, and hooks and
/// callbacks have run. A call that fails changes nothing. Inside on_offer and on_taken, each call that
/// returns a Result and is not a query fails with `reentrant_call`.
///
/// An `actor` names who makes a change. It appears in events and in Instance::formed_by.
class Machinery {
public:
  using MultiblockCallback = std::function<void(const Instance&)>;
  using AssemblyCallback = std::function<void(const AssemblyChange&)>;
  using EventCallback = std::function<void(const Event&)>;
  using SignalCallback = std::function<void(Pos, std::optional<bool> input)>;
  using OfferCallback = std::function<Milliwatts(Pos, Milliwatts offered)>;
  using TakenCallback = std::function<void(Pos, Milliwatts taken)>;
  template <class Capability>
  using Provider = std::function<std::optional<Capability>(Pos, std::optional<Direction> side)>;

  /// Creates an empty world with no definitions.
  Machinery();
  /// Drives the `simulation` of a Server, which must outlive this object. The callbacks stay registered until
  /// they are removed or the server is destroyed.
  explicit Machinery(SimulationHandle& simulation);
  Machinery(const Machinery&) = delete;
  Machinery& operator=(const Machinery&) = delete;
  ~Machinery();

  /// Gives the digest, the tick and the log.
  SimulationHandle& simulation() const;

  // Definitions. Each call validates the packs and the declarations together, and swaps them in as a reload
  // does. Its error lists every diagnostic.

  /// Replaces the earlier declarations with `declarations`, which override the packs.
  Result<> define(const Declarations& declarations);
  /// Replaces the earlier packs with those at `paths`: each is a pack directory, a zip, or a directory of
  /// packs. Link millwright::datapack. Fails on a server's simulation, which has its own packs.
  Result<> load_packs(const std::vector<std::string>& paths);
  /// Runs the Lua scripts of the packs from now on. Link millwright::script.
  Result<> enable_scripts();

  // Blocks and time.

  /// Sets the block at `pos`. `block` uses the command syntax: `ns:id[property=value]`.
  Result<> set_block(Pos pos, std::string_view block, std::string_view actor = {});
  /// Sets every block of `box` to `block`, as one edit.
  Result<> fill(const Box& box, std::string_view block, std::string_view actor = {});
  /// Like fill, and reports what changed and what was dropped.
  Result<EditSummary> replace_blocks(const Box& box, std::string_view block, std::string_view actor = {});
  /// Builds `multiblock` with its core at `pos` and its front toward `facing`, and forms it if possible.
  Result<> place(std::string_view multiblock, Pos pos, Direction facing = Direction::north,
                 std::string_view actor = {});
  /// Returns the block at `pos` in the syntax of set_block.
  std::string get_block_name(Pos pos) const;
  /// Advances the world by 1/20 s.
  Result<> tick();
  /// Runs `action` as one change. If it fails or throws, all its calls are rolled back and no callback runs.
  /// A tick or a change of definitions inside it stays, with all before that.
  Result<> apply_atomically(const std::function<Result<>()>& action);
  /// Like apply_atomically, with the rules of a request: hooks and script handlers run only after `action`
  /// has succeeded, and a tick or a change of definitions fails with `not_transactional`. `actor` makes each
  /// change that names none.
  Result<> run_transaction(const std::function<Result<>()>& action, std::string_view actor = {});

  // Structures.

  /// Returns the controller of the oldest multiblock that contains `pos`, if any.
  std::optional<Controller> controller_at(Pos pos);
  /// Returns the controller of the multiblock `id`, which need not exist.
  Controller get_controller(InstanceId id) { return {*this, id}; }
  /// The wrench: forms what the block at `pos` can be part of, in any formation mode. Returns what formed.
  Result<std::vector<Controller>> form_multiblocks(Pos pos, std::string_view actor = {});
  /// Breaks the multiblocks at `pos` until one of their blocks changes. Returns their number.
  Result<size_t> unform_multiblocks(Pos pos, std::string_view actor = {});

  // Stores and jobs. A transfer moves as much of `amount` as it can, and returns the amount moved. It fails
  // if `amount` is negative or the block is not a store.

  // `store` names one of a block's stores; without it, they are used as by the `store` commands.

  /// Returns what the store at `pos` holds. Fails if the block is not a store.
  Result<Contents> get_contents(Pos pos, std::string_view store = {}) const;
  /// Adds up to `amount` of `resource` to the store at `pos`.
  Result<int64_t> insert_resource(Pos pos, std::string_view resource, int64_t amount,
                                  std::string_view store = {});
  /// Removes up to `amount` of `resource` from the store at `pos`.
  Result<int64_t> extract_resource(Pos pos, std::string_view resource, int64_t amount,
                                   std::string_view store = {});
  /// Returns the machines that contain `pos`, multiblocks before assemblies.
  std::vector<MachineStatus> get_machines(Pos pos) const;
  /// Ends the first job at `pos` and refunds its inputs. Returns whether there was a job.
  Result<bool> cancel_job(Pos pos);
  /// Restricts the machine at `pos` to `recipe`. Fails if that is not one of its recipes.
  Result<> lock_machine(Pos pos, std::string_view recipe);
  /// Lets the machines at `pos` start any recipe again. Returns whether one was locked.
  Result<bool> unlock_machine(Pos pos);
  /// Sets the filter and the priority of the pipe at `pos`. `accepts` has ids and `#tags` with commas
  /// between, or is empty.
  Result<> set_pipe(Pos pos, std::string_view accepts, int32_t priority = 0);

  // Statistics and planning. Statistics are not saved, and start again when the world is loaded.

  /// Returns the counters of the first machine that contains `pos`. Fails if there is none.
  Result<MachineStatistics> get_machine_statistics(Pos pos) const;
  /// Returns the rates of each resource that jobs have produced or consumed, sorted by id.
  std::vector<ResourceProduction> get_production(
      ProductionWindow window = ProductionWindow::one_minute) const;
  /// Returns what limits the first machine that contains `pos`. Fails if there is none.
  Result<Bottleneck> find_bottleneck(Pos pos) const;
  /// Returns the recipes that satisfy `request` with the least raw input. Link millwright::planning.
  Result<Plan> plan_production(const PlanRequest& request) const;

  // Power.

  /// Returns the power of the block at `pos`. It is all zero for a block without power.
  PowerStatus get_power(Pos pos) const;
  /// Sets the `watts` of the producer, consumer or acceptor at `pos`. `node` names one of several.
  Result<> set_watts(Pos pos, Milliwatts watts, std::string_view node = {});
  /// Closes the power switch at `pos` if `on`, and otherwise opens it. Fails if a signal controls it.
  Result<> set_power_switch(Pos pos, bool on);
  /// Charges the batteries at `pos` by up to `amount`, which must not be negative. Returns the energy moved.
  Result<Energy> insert_energy(Pos pos, Energy amount);
  /// Discharges the batteries at `pos` by up to `amount`, which must not be negative. Returns the energy
  /// moved.
  Result<Energy> extract_energy(Pos pos, Energy amount);

  // Signals.

  /// Returns whether the wire, the device, or the output of the source or gate at `pos` is on.
  bool is_signal_on(Pos pos) const;
  /// Returns whether any wire or output next to `pos` is on, or nullopt if there is none.
  std::optional<bool> get_signal_input(Pos pos) const;
  /// Turns the switch or button at `pos` on or off.
  Result<> set_signal(Pos pos, bool on);
  /// Toggles the switch or sticky button at `pos`, or starts the pulse of a button.
  Result<> press_signal(Pos pos);
  /// Returns the sorted positions of the signal blocks in `box` that are on.
  std::vector<Pos> find_lit_blocks(const Box& box) const;
  /// Returns a number that changes whenever the result of find_lit_blocks may have changed.
  uint64_t get_signal_revision() const;

  // Commands.

  /// Runs the console command `line` at the highest permission level, and returns the `data` of its reply.
  Result<Value> execute(std::string_view line);
  /// The commands that `execute` and pack functions can run.
  CommandRegistry& commands() const;

  // Saving.

  /// Returns the whole world, without its definitions. Equal worlds give equal bytes. Fails inside a callback
  /// or a change.
  Result<std::string> save_to_bytes() const;
  /// Replaces the world with a result of save_to_bytes. Load the definitions first. The callbacks stay, and
  /// none runs. Fails if `bytes` is damaged, inside a callback or a change, and on a server's simulation.
  Result<> load_from_bytes(std::string_view bytes);

  // Callbacks are keyed by the id of a definition, which need not exist yet, and persist across reloads. They
  // run in registration order after the change is complete, and may make further changes. An exception from
  // one is logged and the others still run. A registration that fails is also logged.

  /// Calls `callback` when an instance of `multiblock` forms.
  Result<CallbackId> on_multiblock_formed(std::string_view multiblock, MultiblockCallback callback);
  /// Calls `callback` when a formed instance of `multiblock` breaks.
  Result<CallbackId> on_multiblock_broken(std::string_view multiblock, MultiblockCallback callback);
  /// Calls `callback` when an instance of `assembly` forms.
  Result<CallbackId> on_assembly_formed(std::string_view assembly, AssemblyCallback callback);
  /// Calls `callback` when an instance of `assembly` breaks.
  Result<CallbackId> on_assembly_broken(std::string_view assembly, AssemblyCallback callback);
  /// Calls `callback` when a multiblock joins an existing instance of `assembly`.
  Result<CallbackId> on_member_joined(std::string_view assembly, AssemblyCallback callback);
  /// Calls `callback` when a multiblock leaves an instance of `assembly`.
  Result<CallbackId> on_member_left(std::string_view assembly, AssemblyCallback callback);
  /// Calls `callback` with each event whose name starts with `prefix`, such as `machine.`.
  Result<CallbackId> on_event(std::string_view prefix, EventCallback callback);
  /// Calls `callback` when get_signal_input(`pos`) changes, whatever the block there is.
  Result<CallbackId> on_signal_input(Pos pos, SignalCallback callback);

  // These callbacks run inside each tick and must change nothing. A later one replaces an earlier one of the
  // same kind for the same block id.

  /// Calls `callback` with the power offered to each acceptor of `block`. It returns the power accepted; the
  /// remainder is offered to other nodes.
  Result<CallbackId> on_offer(std::string_view block, OfferCallback callback);
  /// Calls `callback` with the power drawn from each producer of `block`.
  Result<CallbackId> on_taken(std::string_view block, TakenCallback callback);

  /// Removes the callback `id`, if it is registered. It is not called again, even for an earlier change. A
  /// callback may remove itself, unless it runs inside a tick.
  Result<> remove_callback(CallbackId id);

  // Capabilities.

  /// Attaches a capability of any type to each `block`. `provider` may return nullopt for a side that lacks
  /// it.
  template <class Capability>
  Result<> provide(std::string_view block, Provider<Capability> provider) {
    return set_provider(typeid(Capability), block, std::move(provider));
  }
  /// Returns the capability that the block at `pos` provides on `side`, if any.
  template <class Capability>
  std::optional<Capability> find_capability(Pos pos, std::optional<Direction> side = {}) const {
    const auto* provider = std::any_cast<Provider<Capability>>(find_provider(typeid(Capability), pos));
    return provider != nullptr ? (*provider)(pos, side) : std::nullopt;
  }

private:
  friend class Controller;
  class State;

  Result<> set_provider(std::type_index capability, std::string_view block, std::any provider);
  const std::any* find_provider(std::type_index capability, Pos pos) const;

  std::unique_ptr<State> state_;
};

template <class Capability>
std::vector<Capability> Controller::collect(RoleName role, std::optional<Direction> side) const {
  std::vector<Capability> capabilities;
  for (const Controller member : members(role)) {
    const Instance* instance = member.instance();
    if (instance == nullptr || instance->state != InstanceState::formed) continue;
    if (auto capability = machinery_->find_capability<Capability>(instance->core, side))
      capabilities.push_back(std::move(*capability));
  }
  return capabilities;
}

}  // namespace millwright
