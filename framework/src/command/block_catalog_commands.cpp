// Describes the block definitions, so that a client need not read the packs.

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/store_replies.hpp"
#include "machine/catalog.hpp"
#include "power/power_type.hpp"
#include "signal/signal_type.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Object describe_store_type(const StoreType& type) {
  Object data = Object().with("name", type.name.empty() ? Value() : Value(type.name));
  if (type.is_proxy) return std::move(data).with("proxy", true);
  data.add("role", type.role);
  data.add("capacity", type.capacity_stat.empty() ? Value(type.capacity)
                                                  : Value(Object().with("stat", type.capacity_stat)));
  add_store_limits(data, type);
  return data;
}

Object describe_node_type(const NodeDefinition& node) {
  const NodeSpec& spec = node.spec;
  Object data = Object().with("name", node.name).with("type", spec.type).with("faces", to_array(node.faces));
  if (spec.type == NodeType::battery) {
    data.add("capacity", as_joules(spec.capacity));
    data.add("max_input", as_watts(spec.max_input)).add("max_output", as_watts(spec.max_output));
  } else if (node.stat) {
    data.add("watts", Object().with(node.stat->is_assembly_stat ? "assembly_stat" : "stat", node.stat->key));
  } else if (spec.type != NodeType::connector) {
    data.add("watts", as_watts(spec.watts));
  }
  if (spec.type == NodeType::producer || spec.type == NodeType::consumer) data.add("priority", spec.priority);
  if (node.limit) data.add("limit", as_watts(*node.limit));
  return data;
}

void add_power_type_fields(Object& data, const PowerType& type) {
  data.add("nodes", to_array(type.nodes, describe_node_type));
  data.add("edges", to_array(type.edges, [&](const EdgeDefinition& edge) {
             Object fields =
                 Object().with("from", type.nodes[edge.from].name).with("to", type.nodes[edge.to].name);
             fields.add("one_way", edge.spec.one_way).add("switch", edge.spec.is_switch);
             if (edge.spec.limit) fields.add("limit", as_watts(*edge.spec.limit));
             return fields;
           }));
  if (type.controller) data.add("apc", true);
  if (!type.load) return;
  data.add("load", Object()
                       .with("channel", type.load->channel)
                       .with("idle", as_watts(type.load->idle))
                       .with("active", as_watts(type.load->active)));
}

Object describe_signal_type(const SignalType& type) {
  Object data = Object().with("type", type.kind);
  if (type.kind == SignalKind::wire) data.add("diagonal", type.diagonal);
  if (!type.color.empty()) data.add("color", type.color);
  if (type.kind == SignalKind::button) data.add("ticks", type.ticks);
  if (type.kind == SignalKind::clock) data.add("period", type.period).add("on_ticks", type.on_ticks);
  if (type.kind == SignalKind::gate)
    data.add("op", type.op).add("delay", type.delay).add("inputs", to_array(type.inputs));
  if (type.kind != SignalKind::sensor) return data;
  data.add("reads", type.reads);
  if (type.reads == SensorQuantity::charge || type.reads == SensorQuantity::store)
    data.add("on_below", type.on_below).add("off_above", type.off_above);
  if (!type.resource.empty()) data.add("resource", type.resource);
  if (!type.store.empty()) data.add("store", type.store);
  return data;
}

Object describe_pipe_type(const PipeType& type) {
  Object data = Object().with("kind", type.kind);
  if (!type.color.empty()) data.add("color", type.color);
  if (type.extract)
    data.add("extract", Object().with("amount", type.extract->amount).with("ticks", type.extract->ticks));
  return data;
}

Object describe_block_type(const Definitions& definitions, const Id& id, const BlockType& type) {
  Object properties;
  for (const auto& [name, values] : type.properties) properties.add(name, to_array(values));
  Object data = Object().with("id", id).with("properties", std::move(properties)).with("port", type.port);
  if (!type.color.empty()) data.add("color", type.color);
  const StoreCatalog& store_catalog = *definitions.machines->stores;
  const auto* stores = find_or_null(store_catalog.stores, id);
  data.add("stores", stores != nullptr ? to_array(*stores, describe_store_type) : Array());
  const PowerType no_power;
  const auto* power = find_or_null(*definitions.power, id);
  add_power_type_fields(data, power != nullptr ? *power : no_power);
  const auto* signal = find_or_null(*definitions.signals, id);
  data.add("signal", signal != nullptr ? Value(describe_signal_type(*signal)) : Value());
  if (const auto* pipe = find_or_null(store_catalog.pipes, id)) data.add("pipe", describe_pipe_type(*pipe));
  return data;
}

Result<Value> handle_block_list(Call& call) {
  const Definitions& definitions = *call.simulation.get_definitions();
  return call.paginate("blocks", definitions.blocks->get_all(), [&](const auto& entry) {
    return describe_block_type(definitions, entry.first, entry.second);
  });
}

Result<Value> handle_block_info(Call& call) {
  const auto block = Block::parse(call.get_text(0));
  if (!block) return fail(block);
  const Definitions& definitions = *call.simulation.get_definitions();
  if (const auto status = definitions.blocks->validate(*block); !status) return fail(status);
  if (const BlockType* type = definitions.blocks->find(block->id))
    return describe_block_type(definitions, block->id, *type);
  return fail<"unknown_block.plain", "{0} is a plain block, which has no definition; see 'block list'">(
      block->id);
}

/// Gives one line for each block, because the nested fields do not fit in a table.
std::vector<std::string> render_block_list(const Value& data) {
  const Array& blocks = *data.find("blocks")->get<Array>();
  std::vector<std::string> lines;
  lines.reserve(blocks.size());
  for (const Value& block : blocks) lines.push_back(*block.find("id")->get<std::string>());
  return lines;
}

}  // namespace

void add_block_catalog_commands(Commands& commands) {
  commands.add({.syntax = "block list [limit=N] [offset=N]",
                .help = "Lists the block definitions by id. In JSON, each has the fields of `block info`.",
                .feedback = "{total} {total|block is|blocks are} defined",
                .access = Access::read_only,
                .run = handle_block_list,
                .render_lines = render_block_list});
  commands.add({.syntax = "block info BLOCK",
                .help = "Shows a definition: its properties, stores, power nodes and signal role.",
                .units = "watts=W limit=W max_input=W max_output=W idle=W active=W",
                .access = Access::read_only,
                .run = handle_block_info});
}

}  // namespace millwright
