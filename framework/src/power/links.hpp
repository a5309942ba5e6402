#pragma once

#include "graph/link_table.hpp"
#include "power/wiring.hpp"

namespace millwright {

/// An edge created by `power link`. Unless `one_way` is set, `from` sorts before `to`.
struct PowerLink {
  NodeName from;
  NodeName to;
  std::optional<Milliwatts> limit;
  bool one_way = false;
};

namespace power {

/// The saved links between nodes. A link is an edge of the grid while both of its nodes exist.
class Links {
public:
  Links(ChangeSet& changes, const Wiring& wiring, PowerGrid& grid)
      : wiring_(wiring), grid_(grid), table_(changes, write_row) {}

  void set_observer(LinkObserver observer) { table_.set_observer(std::move(observer)); }

  /// Both include the links whose nodes do not currently exist. get_links_at sorts its result.
  std::vector<PowerLink> get_links_at(Pos pos) const;
  std::vector<PowerLink> get_links_between(Pos a, Pos b) const;

  /// Replaces any link between the same nodes, except that two one-way links may run in opposite directions.
  void add_link(PowerLink link);
  void remove_link(const PowerLink& link) { erase_link(to_key(link)); }
  void remove_links_at(Pos pos);
  /// Call it when the nodes at `pos` are removed from the grid, which also removes their edges.
  void mark_disconnected(Pos pos);
  /// Connects each link at `pos` for which both nodes exist.
  void connect_links_at(Pos pos);

  /// Precondition: the blocks have been restored.
  void roll_back();
  void write_all(RowWriter& writer) const { table_.write_all(writer); }
  /// Returns the ends of the links, which stay disconnected until connect_links_at.
  std::vector<Pos> read(RowReader& reader);

private:
  /// Only `spec` is saved.
  struct Connection {
    EdgeSpec spec;
    bool in_grid = false;
    PowerEdge edge = 0;
  };
  /// The tag is the names of the two nodes.
  using Storage = LinkTable<Connection, std::pair<std::string, std::string>>;

  static Storage::Key to_key(const PowerLink& link);
  static PowerLink to_power_link(const Storage::Entry& link);
  static void write_row(RowWriter& writer, const Storage::Key& key, const Connection& connection);
  std::pair<PowerNode, PowerNode> find_end_nodes(const Storage::Key& key) const;
  void connect_link(Storage::Entry& link);
  void erase_link(const Storage::Key& key);

  const Wiring& wiring_;
  PowerGrid& grid_;
  Storage table_;
};

}  // namespace power
}  // namespace millwright
