#pragma once

#include "core/scoped_value.hpp"
#include "store/store_contents.hpp"
#include "store/store_endpoint.hpp"

namespace millwright {

/// The resources that a link or a pipe moves.
struct TransferFilter {
  /// Either may be null, for any resource.
  const ResourceFilter* source_filter = nullptr;
  const ResourceFilter* destination_filter = nullptr;
  /// Empty for any kind.
  std::string_view kind;
  const ResourceCatalog* resources = nullptr;

  /// Whether a player has chosen the resources.
  bool is_explicit() const { return source_filter != nullptr || destination_filter != nullptr; }
  /// Returns the first stack of `store` above `after` that may leave `source`, or null. `subset` restricts it
  /// further.
  const Stack* find_stack(const StoreEndpoint& source, const Store& store, const Id& after = {},
                          const ResourceFilter* subset = nullptr) const;
  /// Returns whether `source` holds anything that it moves.
  bool matches_any(const StoreEndpoint& source, const ResourceFilter* subset = nullptr) const;
};

/// The blocks whose change could alter the result of a transfer.
using BlockList = SmallVector<StoreBlock*, 4>;

/// Limits what links and pipes put into the stores of machines.
class FeedPolicy {
public:
  /// A transfer offers its resources once for each.
  enum class Pass : uint8_t {
    /// Only what a recipe lacks, if the source holds the rest of what it lacks.
    complete_recipe,
    fill
  };
  struct Request {
    Pass pass;
    const StoreEndpoint& source;
    const TransferFilter& filter;
    const Store& store;
    const Id& resource;
    /// Available, and fits in `store`.
    int64_t amount;
  };

  virtual ~FeedPolicy() = default;

  /// Whether the order in which resources enter `block` matters, so that it needs both passes.
  virtual bool has_combined_inputs(StoreBlock& block) = 0;
  /// Returns how much of the request may enter, and appends the other blocks that it has read to
  /// `dependencies`. Unless it appends the source, it reads only which resources that holds.
  virtual int64_t limit_amount(const Request& request, BlockList& dependencies) = 0;
};

/// Moves resources on behalf of links and pipes.
class AutomaticTransfer {
public:
  /// All arguments must outlive this object.
  AutomaticTransfer(StoreContents& contents, FeedPolicy& policy, const StoreEndpoint& source,
                    const StoreEndpoint& destination, const TransferFilter& filter)
      : contents_(contents), policy_(policy), source_(source), destination_(destination), filter_(filter) {}

  /// Moves up to `amount` in order of id, and returns the amount moved.
  int64_t move_resources(int64_t amount);
  /// Whether move_resources would move anything.
  bool can_move() {
    const ScopedValue dry_run(is_dry_run_, true);
    return move_resources(1) > 0;
  }
  /// The destination, and the blocks that have limited the transfer.
  const BlockList& get_dependencies() const { return dependencies_; }
  /// Whether it could succeed on a later tick although no block reports a change.
  bool depends_on_flows() const;

private:
  int64_t run_pass(FeedPolicy::Pass pass, int64_t amount);
  int64_t move_stack(FeedPolicy::Pass pass, Store& from, const Id& resource, int64_t amount);

  StoreContents& contents_;
  FeedPolicy& policy_;
  const StoreEndpoint& source_;
  const StoreEndpoint& destination_;
  const TransferFilter& filter_;
  BlockList dependencies_{destination_.block};
  bool is_dry_run_ = false;
};

}  // namespace millwright
