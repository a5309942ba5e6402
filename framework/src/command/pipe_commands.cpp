#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/store_replies.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Result<Value> handle_pipe_set(Call& call) {
  Stores& stores = call.simulation.get_system<MachineSystem>().machines.stores;
  const auto accepts = stores.parse_filter(call.get_text("accepts"));
  if (!accepts) return fail(accepts);
  const auto priority = call.find<int64_t>("priority");
  return stores.pipes
      .set_pipe(call.pos(0), call.has("accepts") ? std::optional(*accepts) : std::nullopt,
                priority ? std::optional(static_cast<int32_t>(*priority)) : std::nullopt)
      .map([](const PipeInfo& pipe) { return Value(describe_pipe(pipe)); });
}

Object describe_extractor(const PipeNetworkInfo::Extractor& extractor) {
  return Object()
      .with("pos", extractor.source)
      .with("extractor", extractor.pos)
      .with("state", extractor.state);
}

Object describe_destination(const PipeDestination& destination) {
  return Object()
      .with("pos", destination.get_store_pos())
      .with("pipe", destination.pipe)
      .with("priority", destination.priority)
      .with("accepts", destination.accepts ? Value(destination.accepts->get_text()) : Value());
}

Result<Value> handle_pipe_network(Call& call) {
  const auto network =
      call.simulation.get_system<MachineSystem>().machines.stores.pipes.get_network_info(call.pos(0));
  if (!network) return fail(network);
  HashSet<Pos> destination_blocks;
  for (const PipeDestination& destination : network->destinations)
    destination_blocks.insert(destination.get_store_pos());
  Array sources;
  Array targets;
  call.for_each_in_page(network->extractors,
                        [&](const auto& extractor) { sources.emplace_back(describe_extractor(extractor)); });
  call.for_each_in_page(network->destinations, [&](const auto& destination) {
    targets.emplace_back(describe_destination(destination));
  });
  return Object()
      .with("kind", network->type.kind)
      .with("pipes", network->pipe_count)
      .with("extractors", network->extractors.size())
      .with("destinations", destination_blocks.size())
      .with("sources", std::move(sources))
      .with("targets", std::move(targets));
}

}  // namespace

void add_pipe_commands(Commands& commands) {
  commands.add(
      {.syntax = "pipe set POS [accepts=RESOURCES] [priority=INTEGER]",
       .help = "Sets what a pipe delivers or extracts, and the priority of the stores that it touches.",
       .run = handle_pipe_set});
  commands.add({.syntax = "pipe network POS [limit=N] [offset=N]",
                .help = "Shows a pipe's network: what each extractor can do, and the destinations in the "
                        "order of service.",
                .feedback =
                    "{pipes} {kind} {pipes|pipe|pipes}, {extractors} {extractors|extractor|extractors}, "
                    "{destinations} {destinations|destination|destinations}",
                .access = Access::read_only,
                .run = handle_pipe_network});
}

}  // namespace millwright
