#include "power/power_type.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/containers.hpp"

namespace millwright {
namespace {

const std::vector<Face> all_faces{Face::front, Face::back, Face::right, Face::left, Face::up, Face::down};

std::optional<Milliwatts> read_milliwatts(const Field& field) {
  const auto watts = field.read_decimal();
  return watts ? field.unwrap_or_report(to_milliwatts(*watts)) : std::nullopt;
}

NodeSpec read_battery(const Field& field) {
  const Field capacity = field.get_required("capacity");
  const auto joules = capacity.read_decimal();
  return {.type = NodeType::battery,
          .capacity = joules ? capacity.unwrap_or_report(to_energy(*joules)).value_or(0) : 0,
          .max_input = read_milliwatts(field["max_input"]).value_or(max_watts)};
}

void expect_node_fields(const Field& field, NodeType type) {
  std::vector<std::string_view> known_fields{"type", "faces", "limit"};
  if (type == NodeType::battery)
    known_fields.insert(known_fields.end(), {"capacity", "max_input", "max_output"});
  if (type != NodeType::battery && type != NodeType::connector) known_fields.emplace_back("watts");
  if (type == NodeType::producer || type == NodeType::consumer) known_fields.emplace_back("priority");
  field.expect_fields(known_fields);
}

NodeDefinition read_node(const Field& field) {
  NodeDefinition node{.faces = all_faces};
  if (!field.is<Object>()) field.report_expected(R"(made of objects such as {"type": "connector"})");
  const auto type = field.get_required("type").read_enum<NodeType>();
  if (!type) return node;
  expect_node_fields(field, *type);
  node.spec.type = *type;
  if (*type == NodeType::battery) {
    node.spec = read_battery(field);
    node.spec.max_output = read_milliwatts(field["max_output"]).value_or(max_watts);
  } else if (*type != NodeType::connector) {
    const auto watts = read_watts(field["watts"]);
    node.spec.watts = watts ? watts->fixed : *type == NodeType::acceptor ? max_watts : 0;
    if (watts) node.stat = watts->stat;
  }
  if (*type == NodeType::producer || *type == NodeType::consumer) {
    node.spec.priority =
        static_cast<int32_t>(field["priority"].read_integer(INT32_MIN, INT32_MAX).value_or(0));
  }
  node.limit = read_milliwatts(field["limit"]);
  if (field["faces"]) node.faces.clear();
  for (const Field& item : field["faces"].read_items()) {
    if (const auto face = item.read_enum<Face>()) node.faces.push_back(*face);
  }
  sort_unique(node.faces);
  return node;
}

bool is_valid_node_name(std::string_view name) {
  return !name.empty() && name.size() <= 64 && std::ranges::none_of(name, [](unsigned char byte) {
    return byte <= ' ' || byte == '"' || byte == 0x7f;
  });
}

void read_nodes(const Field& nodes, PowerType& type) {
  type.is_list = !nodes.is<Object>();
  if (nodes && type.is_list && !nodes.is<Array>()) {
    return nodes.report_expected("a list of nodes, or an object that names them");
  }
  std::array<size_t, get_enum_names(NodeType{}).size()> counts{};
  for (const Field& item : type.is_list ? nodes.read_items() : std::vector<Field>()) {
    NodeDefinition& node = type.nodes.emplace_back(read_node(item));
    node.name =
        fmt::format("{}_{}", get_enum_name(node.spec.type), counts[static_cast<size_t>(node.spec.type)]++);
  }
  for (const auto& [name, key, value] : type.is_list ? std::vector<Field::Entry>() : nodes.read_entries()) {
    if (!is_valid_node_name(name))
      key.report_error("a node's name is one word of up to 64 characters, with no quotes");
    type.nodes.emplace_back(read_node(value)).name = name;
  }
  if (nodes && type.nodes.empty())
    nodes.report_error("'nodes' is empty; a block with power needs at least one");
  if (type.nodes.size() <= PowerType::max_nodes) return;
  nodes.report_error(
      fmt::format("a block holds at most {} nodes, not {}", PowerType::max_nodes, type.nodes.size()));
  type.nodes.resize(PowerType::max_nodes);
}

void read_controller(const Field& section, PowerType& type) {
  if (!section.expect_fields(make_names("capacity", "max_input", "priority"))) return;
  if (type.find_node("apc") || type.find_node("apc_cell"))
    section.report_error("the node names 'apc' and 'apc_cell' are reserved for the controller");
  const auto priority =
      static_cast<int32_t>(section["priority"].read_integer(INT32_MIN, INT32_MAX).value_or(0));
  type.controller = type.nodes.size();
  type.nodes.push_back({.name = "apc", .spec = {NodeType::consumer, 0, priority}, .faces = all_faces});
  type.nodes.push_back({.name = "apc_cell", .spec = read_battery(section)});
  type.nodes.back().spec.max_output = 0;
  if (!type.is_list) type.edges.push_back({*type.controller, *type.controller + 1});
}

std::optional<size_t> read_edge_endpoint(const Field& field, const PowerType& type) {
  const auto name = field.read_string();
  if (!name) return std::nullopt;
  if (const auto node = type.find_node(*name)) return node;
  SpellChecker spelling(*name);
  for (const NodeDefinition& node : type.nodes) spelling.add_candidate(node.name);
  field.report_error(fmt::format("this block has no node '{}'", *name), spelling.get_suggestion());
  return std::nullopt;
}

void read_edges(const Field& edges, PowerType& type) {
  for (const Field& field : edges.read_items()) {
    if (type.is_list)
      return edges.report_error("nodes in a list are all joined; to use 'edges', name them in an object");
    if (!field.expect_fields(make_names("from", "to", "limit", "one_way", "switch"))) continue;
    const auto from = read_edge_endpoint(field.get_required("from"), type);
    const auto to = read_edge_endpoint(field.get_required("to"), type);
    const EdgeSpec spec{read_milliwatts(field["limit"]), field["one_way"].read_boolean().value_or(false),
                        field["switch"].read_boolean().value_or(false)};
    if (from && from == to) field["to"].report_error("an edge needs two different nodes");
    if (from && to) type.edges.push_back({*from, *to, spec});
  }
}

std::optional<LoadDefinition> read_load(const Field& section) {
  if (!section.expect_fields(make_names("channel", "idle", "active"))) return std::nullopt;
  LoadDefinition load{.channel = section["channel"].read_enum<Channel>().value_or(Channel::equipment),
                      .idle = read_milliwatts(section["idle"]).value_or(0)};
  load.active = read_milliwatts(section["active"]).value_or(load.idle);
  return load;
}

}  // namespace

std::optional<WattsDefinition> read_watts(const Field& field) {
  if (!field.is<Object>()) {
    const auto fixed = read_milliwatts(field);
    return fixed ? std::optional(WattsDefinition{*fixed}) : std::nullopt;
  }
  field.expect_fields(make_names("stat", "assembly_stat"));
  const bool of_assembly = static_cast<bool>(field["assembly_stat"]);
  if (of_assembly == static_cast<bool>(field["stat"])) {
    field.report_expected(R"(a number, {"stat": KEY} or {"assembly_stat": KEY})");
    return std::nullopt;
  }
  const auto key = field[of_assembly ? "assembly_stat" : "stat"].read_string();
  return key ? std::optional(WattsDefinition{0, StatWatts{std::string(*key), of_assembly}}) : std::nullopt;
}

std::optional<PowerType> read_power_type(const Field& root) {
  const Field power = root["power"];
  if (!power && !root["load"] && !root["apc"]) return std::nullopt;
  PowerType type{.load = read_load(root["load"])};
  if (power.expect_fields(make_names("nodes", "edges"))) read_nodes(power.get_required("nodes"), type);
  read_controller(root["apc"], type);
  read_edges(power["edges"], type);
  for (size_t index = 0; index < type.nodes.size(); ++index) {
    NodeDefinition& node = type.nodes[index];
    node.rank = std::ranges::count_if(type.nodes, [&](const auto& other) { return other.name < node.name; });
    for (const Face face : node.faces) type.ports[face].push_back(index);
  }
  return type;
}

std::optional<size_t> PowerType::find_node(std::string_view name) const {
  const auto found = std::ranges::find(nodes, name, &NodeDefinition::name);
  return found == nodes.end() ? std::nullopt : std::optional<size_t>(found - nodes.begin());
}

std::optional<size_t> PowerType::find_first_node(NodeType type) const {
  for (size_t node = 0; node < controller.value_or(nodes.size()); ++node) {
    if (nodes[node].spec.type == type) return node;
  }
  return std::nullopt;
}

bool PowerType::has_switch() const {
  return std::ranges::any_of(edges, [](const EdgeDefinition& edge) { return edge.spec.is_switch; });
}

bool PowerType::has_stats() const {
  return std::ranges::any_of(nodes, [](const NodeDefinition& node) { return node.stat.has_value(); });
}

}  // namespace millwright
