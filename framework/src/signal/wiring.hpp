#pragma once

#include <vector>

#include "core/pos_map.hpp"
#include "graph/link_table.hpp"
#include "signal/circuit.hpp"
#include "signal/pinout.hpp"
#include "world/world.hpp"

namespace millwright::signal {

/// Tracks which wire blocks are joined: by faces, diagonally, or by links. A diagonal join is omitted where
/// shorter joins already connect the pair, so a solid volume of wire has 6 joins per block instead of 26.
/// Whether two wires are joined therefore depends only on the blocks in their bounding box, and each other
/// block in that box shares a face with one of the two.
class Wiring {
public:
  Wiring(const World& world, ChangeSet& changes, const Pinouts& pinouts, Circuit& circuit);

  /// Returns Circuit::none if there is no wire at `pos`.
  Circuit::Vertex get_vertex(Pos pos) const {
    const Wire* wire = wires_.find(pos);
    return wire != nullptr ? wire->vertex : Circuit::none;
  }
  size_t size() const { return wires_.size(); }

  /// Removes the wire at `pos`, if any, from the circuit. Its links are retained.
  void remove_wire(Pos pos);
  /// Updates the joins after the blocks at `changed` have changed and remove_wire has been called for each.
  void update_joins(std::span<const Pos> changed);

  /// A link conducts while both of its ends are wires. Both methods return true if they changed the links.
  bool link(Pos a, Pos b);
  bool unlink(Pos a, Pos b);
  /// Returns the other end of each link at `pos`, sorted.
  std::vector<Pos> get_linked_positions(Pos pos) const;
  /// Appends the wires that the wire at `pos`, if any, is joined or linked to.
  void append_joined_wires(Pos pos, std::vector<Pos>& positions) const;
  void set_link_observer(LinkObserver observer) { links_.set_observer(std::move(observer)); }
  /// These two return the ends of the links that they add.
  std::vector<Pos> roll_back_links();
  std::vector<Pos> read_links(RowReader& reader);
  void write_links(RowWriter& writer) const { links_.write_all(writer); }

private:
  /// A bit mask over the 3x3x3 positions centred on a block.
  using NeighbourMask = uint32_t;
  struct Wire {
    Circuit::Vertex vertex = Circuit::none;
    NeighbourMask joins = 0;
  };

  NeighbourMask compute_joins(Pos pos) const;
  void update_wire(Pos pos);

  const World& world_;
  const Pinouts& pinouts_;
  Circuit& circuit_;
  PosMap<Wire> wires_;
  /// `from` is the lower end.
  LinkTable<> links_;
};

}  // namespace millwright::signal
