#include "signal/wiring.hpp"

#include "core/bits.hpp"
#include "world/block_reader.hpp"

namespace millwright::signal {
namespace {

constexpr Box neighbourhood = Box::from_pos({}).expand(1);

constexpr uint32_t get_offset_bit(Pos offset) {
  return 1U << neighbourhood.get_index(offset);
}

struct Neighbour {
  Pos offset;
  /// The other blocks in the bounding box of `offset` and the centre: 0 for a face, 2 for an edge, 6 for a
  /// corner.
  uint32_t intermediate_mask = 0;
  bool is_corner = false;
};

constexpr auto neighbours = [] {
  std::array<Neighbour, neighbourhood.get_volume()> table{};
  neighbourhood.for_each([&](Pos offset) {
    uint32_t box = 0;
    Box::from_corners({}, offset).for_each([&](Pos inside) { box |= get_offset_bit(inside); });
    table[neighbourhood.get_index(offset)] = {offset, box & ~get_offset_bit({}) & ~get_offset_bit(offset),
                                              std::popcount(box) == 8};
  });
  return table;
}();

constexpr uint32_t face_mask = [] {
  uint32_t bits = 0;
  for (const Direction direction : all_directions) bits |= get_offset_bit(to_offset(direction));
  return bits;
}();

template <class Visitor>
void for_each_neighbour(uint32_t bits, Visitor&& visit) {
  for_each_set_bit(bits, [&](uint32_t index) { visit(neighbours[index]); });
}

constexpr Table signal_links_table{"signal_links", "x1,y1,z1,x2,y2,z2", ""};

LinkKey<> make_link_key(Pos a, Pos b) {
  return {std::min(a, b), std::max(a, b)};
}

Pos get_other_end(const LinkKey<>& link, Pos end) {
  return link.from == end ? link.to : link.from;
}

}  // namespace

Wiring::Wiring(const World& world, ChangeSet& changes, const Pinouts& pinouts, Circuit& circuit)
    : world_(world),
      pinouts_(pinouts),
      circuit_(circuit),
      links_(changes, [](RowWriter& writer, const LinkKey<>& key, const std::monostate& /*value*/) {
        writer.put(signal_links_table, Row::from_values(key.from, key.to));
      }) {}

void Wiring::remove_wire(Pos pos) {
  const Wire* wire = wires_.find(pos);
  if (wire == nullptr) return;
  for_each_neighbour(wire->joins, [&](const Neighbour& neighbour) {
    wires_.find(pos + neighbour.offset)->joins ^= get_offset_bit(neighbour.offset * -1);
  });
  circuit_.remove_wire(wire->vertex);
  wires_.erase(pos);
}

void Wiring::update_joins(std::span<const Pos> changed) {
  std::vector<Pos> adjacent_wires;
  for (const Pos pos : changed) {
    for (const Direction direction : all_directions) {
      if (wires_.find(pos + to_offset(direction)) != nullptr)
        adjacent_wires.push_back(pos + to_offset(direction));
    }
  }
  sort_unique(adjacent_wires);
  for (const Pos pos : changed) {
    if (pinouts_[world_.get(pos)].is_kind(SignalKind::wire)) update_wire(pos);
  }
  for (const Pos pos : adjacent_wires) update_wire(pos);
}

Wiring::NeighbourMask Wiring::compute_joins(Pos pos) const {
  BlockReader blocks(world_);
  const Pinout& self = pinouts_[blocks.get_state(pos)];
  NeighbourMask same_color = 0;
  NeighbourMask diagonal = 0;
  NeighbourMask gates = 0;
  for (NeighbourMask bit = 1; const Neighbour& neighbour : neighbours) {
    const Pinout& other = pinouts_[blocks.get_state(pos + neighbour.offset)];
    if (other.color == self.color) same_color |= bit;
    if (other.color == self.color && other.type->diagonal) diagonal |= bit;
    if (other.is_kind(SignalKind::gate)) gates |= bit;
    bit <<= 1U;
  }

  NeighbourMask joins = same_color & face_mask;
  if (!self.type->diagonal) return joins;
  for_each_neighbour(diagonal & ~face_mask & ~get_offset_bit({}), [&](const Neighbour& neighbour) {
    // No gate can be adjacent to both ends of a corner join, but one may block the indirect path.
    const bool joined = neighbour.is_corner ? (neighbour.intermediate_mask & diagonal) == 0 ||
                                                  (neighbour.intermediate_mask & gates) != 0
                                            : (neighbour.intermediate_mask & (same_color | gates)) == 0;
    if (joined) joins |= get_offset_bit(neighbour.offset);
  });
  return joins;
}

/// Adds the wire if it is new. A join to a neighbour that has not been added yet is made when that neighbour
/// is updated.
void Wiring::update_wire(Pos pos) {
  Wire& wire = wires_[pos];
  const bool is_new = wire.vertex == Circuit::none;
  const NeighbourMask expected_joins = compute_joins(pos);
  for_each_neighbour(expected_joins ^ wire.joins, [&](const Neighbour& neighbour) {
    Wire* other = wires_.find(pos + neighbour.offset);
    if (other == nullptr) return;
    wire.joins ^= get_offset_bit(neighbour.offset);
    other->joins ^= get_offset_bit(neighbour.offset * -1);
    if ((expected_joins & get_offset_bit(neighbour.offset)) == 0) {
      circuit_.queue_cut(wire.vertex, other->vertex);
    } else if (wire.vertex == Circuit::none) {
      wire.vertex = circuit_.add_wire(Section::get_key(pos), other->vertex);
    } else {
      circuit_.join(wire.vertex, other->vertex);
    }
  });
  if (!is_new) return;
  if (wire.vertex == Circuit::none) wire.vertex = circuit_.add_wire(Section::get_key(pos), Circuit::none);
  for (const Pos linked_pos : get_linked_positions(pos)) {
    if (get_vertex(linked_pos) != Circuit::none) circuit_.join(wire.vertex, get_vertex(linked_pos));
  }
}

bool Wiring::link(Pos a, Pos b) {
  if (links_.find(make_link_key(a, b)) != nullptr) return false;
  links_.insert(make_link_key(a, b));
  if (get_vertex(a) != Circuit::none && get_vertex(b) != Circuit::none)
    circuit_.join(get_vertex(a), get_vertex(b));
  return true;
}

bool Wiring::unlink(Pos a, Pos b) {
  const auto* link = links_.find(make_link_key(a, b));
  if (link == nullptr) return false;
  links_.erase(*link);
  if (get_vertex(a) != Circuit::none && get_vertex(b) != Circuit::none)
    circuit_.queue_cut(get_vertex(a), get_vertex(b));
  return true;
}

std::vector<Pos> Wiring::get_linked_positions(Pos pos) const {
  std::vector<Pos> ends;
  for (const auto* link : links_.get_links_at(pos)) ends.push_back(get_other_end(link->first, pos));
  std::ranges::sort(ends);
  return ends;
}

void Wiring::append_joined_wires(Pos pos, std::vector<Pos>& positions) const {
  const Wire* wire = wires_.find(pos);
  if (wire == nullptr) return;
  for_each_neighbour(wire->joins,
                     [&](const Neighbour& neighbour) { positions.push_back(pos + neighbour.offset); });
  for (const auto* link : links_.get_links_at(pos)) positions.push_back(get_other_end(link->first, pos));
}

std::vector<Pos> Wiring::roll_back_links() {
  std::vector<Pos> ends;
  for (const auto& [key, old_link] : links_.get_old_values()) {
    if (!old_link) {
      unlink(key.from, key.to);
    } else if (link(key.from, key.to)) {
      ends.insert(ends.end(), {key.from, key.to});
    }
  }
  return ends;
}

std::vector<Pos> Wiring::read_links(RowReader& reader) {
  std::vector<Pos> ends;
  reader.for_each_row(signal_links_table, [&](RowCursor& row) {
    const Pos from = row.read_pos();
    const Pos to = row.read_pos();
    if (from >= to) row.throw_corrupt_save();
    link(from, to);
    ends.insert(ends.end(), {from, to});
  });
  return ends;
}

}  // namespace millwright::signal
