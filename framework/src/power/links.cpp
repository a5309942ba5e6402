#include "power/links.hpp"

namespace millwright::power {
namespace {

constexpr Table links_table{"power_links", "x1, y1, z1, x2, y2, z2, node1, node2", "limit_mw, one_way"};

}  // namespace

Links::Storage::Key Links::to_key(const PowerLink& link) {
  return {link.from.pos, link.to.pos, {link.from.node, link.to.node}};
}

PowerLink Links::to_power_link(const Storage::Entry& link) {
  const auto& [key, connection] = link;
  return {
      {key.from, key.tag.first}, {key.to, key.tag.second}, connection.spec.limit, connection.spec.one_way};
}

std::vector<PowerLink> Links::get_links_at(Pos pos) const {
  std::vector<PowerLink> links;
  for (const Storage::Entry* link : table_.get_links_at(pos)) links.push_back(to_power_link(*link));
  std::ranges::sort(links, {}, [](const PowerLink& link) { return std::tie(link.from, link.to); });
  return links;
}

std::vector<PowerLink> Links::get_links_between(Pos a, Pos b) const {
  std::vector<PowerLink> links;
  for (const auto& [from, to] : std::set{std::pair(a, b), std::pair(b, a)}) {
    for (const Storage::Entry* link : table_.get_links_between(from, to))
      links.push_back(to_power_link(*link));
  }
  return links;
}

void Links::add_link(PowerLink link) {
  if (!link.one_way && link.to < link.from) std::swap(link.from, link.to);
  const Storage::Key reverse_key = to_key({link.to, link.from});
  const Storage::Entry* reverse = table_.find(reverse_key);
  if (reverse != nullptr && !(reverse->second.spec.one_way && link.one_way)) erase_link(reverse_key);
  const Storage::Key key = to_key(link);
  erase_link(key);
  connect_link(table_.insert(key, {{link.limit, link.one_way}}));
}

void Links::remove_links_at(Pos pos) {
  for (const Storage::Entry* link : table_.get_links_at(pos)) erase_link(link->first);
}

void Links::mark_disconnected(Pos pos) {
  if (table_.size() == 0) return;
  for (Storage::Entry* link : table_.get_links_at(pos)) link->second.in_grid = false;
}

void Links::connect_links_at(Pos pos) {
  for (Storage::Entry* link : table_.get_links_at(pos)) connect_link(*link);
}

std::pair<PowerNode, PowerNode> Links::find_end_nodes(const Storage::Key& key) const {
  return {wiring_.find_node(key.from, key.tag.first), wiring_.find_node(key.to, key.tag.second)};
}

void Links::connect_link(Storage::Entry& link) {
  Connection& connection = link.second;
  if (connection.in_grid) return;
  const auto [from, to] = find_end_nodes(link.first);
  if (from == no_power_node || to == no_power_node) return;
  connection.in_grid = true;
  if (connection.spec.is_plain()) {
    grid_.join(from, to);
  } else {
    connection.edge = grid_.connect(from, to, connection.spec);
  }
}

// Does nothing if there is no such link.
void Links::erase_link(const Storage::Key& key) {
  const Storage::Entry* link = table_.find(key);
  if (link == nullptr) return;
  const Connection& connection = link->second;
  if (connection.in_grid && connection.spec.is_plain()) {
    const auto [from, to] = find_end_nodes(key);
    assert(from != no_power_node && to != no_power_node);
    grid_.unjoin(from, to);
  } else if (connection.in_grid) {
    grid_.disconnect(connection.edge);
  }
  table_.erase(*link);
}

void Links::roll_back() {
  for (const auto& [key, old_connection] : table_.get_old_values()) {
    erase_link(key);
    if (old_connection) connect_link(table_.insert(key, {old_connection->spec}));
  }
}

void Links::write_row(RowWriter& writer, const Storage::Key& key, const Connection& connection) {
  writer.put(links_table, Row::from_values(key.from, key.to, key.tag.first, key.tag.second,
                                           connection.spec.limit, connection.spec.one_way));
}

std::vector<Pos> Links::read(RowReader& reader) {
  std::vector<Pos> ends;
  reader.for_each_row(links_table, [&](RowCursor& row) {
    const Storage::Key key{row.read_pos(), row.read_pos(), {row.read_text(), row.read_text()}};
    EdgeSpec spec;
    if (!row.skip_null()) spec.limit = row.read_integer(0, max_watts);
    spec.one_way = row.read_integer(0, 1) != 0;
    table_.insert(key, {spec});
    ends.insert(ends.end(), {key.from, key.to});
  });
  return ends;
}

}  // namespace millwright::power
