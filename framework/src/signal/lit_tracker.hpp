#pragma once

#include <utility>
#include <vector>

#include "signal/signals.hpp"

namespace millwright {

/// Finds the signal blocks, other than devices, that have turned on or off. A net does not list its wires, so
/// this remembers which blocks were on and searches outwards from each change. The search visits only the
/// wires that have changed, and their neighbours.
class LitTracker {
public:
  using Changes = std::vector<std::pair<Pos, bool>>;

  /// Starts from the current state of `signals`, which must outlive this object.
  explicit LitTracker(Signals& signals);
  LitTracker(const LitTracker&) = delete;
  ~LitTracker();

  /// Call it for both ends of a link that is added or removed.
  void add_link_end(Pos pos) { pending_.push_back(pos); }
  /// Returns the changes since the last call, in no particular order. A block that was placed counts as
  /// having been off, and one that was removed is left out.
  Changes take_changes();

private:
  bool is_tracked(Pos pos) const;

  Signals& signals_;
  HashSet<Pos> lit_;
  /// Positions whose state may differ from `lit_`.
  std::vector<Pos> pending_;
};

}  // namespace millwright
