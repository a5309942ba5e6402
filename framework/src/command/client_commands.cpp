#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/snapshot_read.hpp"
#include "core/json.hpp"
#include "simulation/client_logs.hpp"

namespace millwright {
namespace {

ClientLogs& get_client_logs(const Call& call) {
  return call.simulation.get_system<ClientLogs>();
}

Value describe_client(std::string_view name, const ClientState& state) {
  return Object()
      .with("name", name)
      .with("sequence", state.sequence)
      .with("acknowledged", state.acknowledged)
      .with("bytes", state.byte_count);
}

Result<Value> handle_client_info(Call& call) {
  return describe_client(call.get_text(0), get_client_logs(call).get_state(call.get_text(0)));
}

Result<Value> handle_client_list(Call& call) {
  return call.paginate("clients", get_client_logs(call).get_clients(),
                       [](const auto& client) { return describe_client(client.first, client.second); });
}

/// Copies the requests that `client log` selects, so that they can be decoded on another thread.
SnapshotRead snapshot_client_log(Call& call) {
  const ClientState state = get_client_logs(call).get_state(call.get_text(0));
  const int64_t since =
      std::clamp(call.find<int64_t>("since").value_or(0), state.acknowledged, state.sequence);
  const int64_t count = std::min(state.sequence - since, call.find<int64_t>("limit").value_or(INT64_MAX));
  std::vector<LoggedRequest> requests;
  requests.reserve(count);
  for (int64_t index = 1; index <= count; ++index)
    requests.push_back(get_client_logs(call).get_request(call.get_text(0), since + index));
  return [state, since, requests = std::move(requests)]() -> Result<Value> {
    int64_t sequence = since;
    Array items = to_array(requests, [&](const LoggedRequest& request) {
      return Object()
          .with("sequence", ++sequence)
          .with("memo", parse_json(request.memo).value)
          .with("reply", parse_json(request.reply).value);
    });
    return Object()
        .with("sequence", state.sequence)
        .with("acknowledged", state.acknowledged)
        .with("requests", std::move(items));
  };
}

bool is_long_client_log(const Call& call) {
  return get_client_logs(call).get_state(call.get_text(0)).byte_count > int64_t{32} << 10U;
}

Result<Value> handle_client_ack(Call& call) {
  return get_client_logs(call).acknowledge_requests(call.get_text(0), call.get<int64_t>(1)).and_then([&] {
    return handle_client_info(call);
  });
}

Result<Value> handle_client_remove(Call& call) {
  return get_client_logs(call).remove_client(call.get_text(0)).map([&] {
    return Value(Object().with("name", call.get_text(0)));
  });
}

}  // namespace

void add_client_commands(Commands& commands) {
  const std::string state_feedback = "Applied through {sequence}, acknowledged through {acknowledged}";
  commands.add({.syntax = "client info NAME",
                .help = "Gives the `sequence` number of a client's last request, or 0.",
                .feedback = state_feedback,
                .access = Access::read_only,
                .waits_for_commit = true,
                .run = handle_client_info});
  commands.add({.syntax = "client list [limit=N] [offset=N]",
                .help = "Lists the clients that have sent a sequence number.",
                .feedback = "{total} {total|client|clients}",
                .access = Access::read_only,
                .waits_for_commit = true,
                .run = handle_client_list});
  commands.add(
      {.syntax = "client log NAME [since=N] [limit=N]",
       .help = "Gives the memo and reply of each of a client's unacknowledged requests after `since`.",
       .feedback = state_feedback,
       .access = Access::read_only,
       .waits_for_commit = true,
       .run = run_snapshot_now<snapshot_client_log>,
       .is_long_running = is_long_client_log,
       .take_snapshot = snapshot_client_log});
  commands.add({.syntax = "client ack NAME N",
                .help = "Frees a client's log through a sequence number.",
                .feedback = state_feedback,
                .run = handle_client_ack});
  commands.add({.syntax = "client remove NAME",
                .help = "Frees a client's log, and starts its sequence numbers again from 1.",
                .feedback = "Removed the client {name}",
                .level = 3,
                // Otherwise a request could remove the log that is about to record it.
                .is_transactional = false,
                .run = handle_client_remove});
}

}  // namespace millwright
