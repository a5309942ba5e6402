#include "simulation/client_logs.hpp"

#include "core/json.hpp"

namespace millwright {
namespace {

constexpr Table clients_table{"clients", "name", "sequence, acknowledged", TableUpdate::at_checkpoint, false};
constexpr Table client_requests_table{"client_requests", "client, sequence", "commands_hash, memo, reply",
                                      TableUpdate::at_checkpoint, false};

void write_client_row(RowWriter& writer, const std::string& name, const ClientState& state) {
  writer.put(clients_table, Row::from_values(name, state.sequence, state.acknowledged));
}

void write_request_row(RowWriter& writer, const std::pair<std::string, int64_t>& key,
                       const LoggedRequest& request) {
  writer.put(client_requests_table,
             Row::from_values(key.first, key.second, request.commands_hash, request.memo, request.reply));
}

}  // namespace

ClientLogs::ClientLogs(ChangeSet& changes)
    : clients_(changes, write_client_row),
      requests_(changes, write_request_row),
      total_bytes_(changes, 0, [](RowWriter&, int64_t) {}) {}

ClientState ClientLogs::get_state(std::string_view client) const {
  const ClientState* state = clients_.find(client);
  return state != nullptr ? *state : ClientState();
}

const LoggedRequest& ClientLogs::get_request(std::string_view client, int64_t sequence) const {
  return requests_.get_all().at({std::string(client), sequence});
}

Result<> ClientLogs::check_capacity(std::string_view client) const {
  const ClientState state = get_state(client);
  if (state.sequence == 0 && get_clients().size() >= max_client_count) {
    return fail<"too_large.clients", "A world may have at most {0} clients; free one with client remove">(
        max_client_count);
  }
  if (state.sequence - state.acknowledged >= max_requests_per_client ||
      state.byte_count >= max_bytes_per_client) {
    return fail<"log_full",
                "The log of client '{0}' has reached {1} unacknowledged requests or {2} MiB; free it with "
                "client ack">(client, max_requests_per_client, max_bytes_per_client >> 20U);
  }
  if (total_bytes_.get() >= max_total_bytes) {
    return fail<"log_full.total",
                "The logs of all clients have reached {0} MiB; free them with client ack or client remove">(
        max_total_bytes >> 20U);
  }
  return {};
}

void ClientLogs::append_request(std::string_view client, LoggedRequest request) {
  ClientState state = get_state(client);
  ++state.sequence;
  state.byte_count += request.get_byte_count();
  total_bytes_.set(total_bytes_.get() + request.get_byte_count());
  requests_.put({std::string(client), state.sequence}, std::move(request));
  clients_.put(std::string(client), state);
}

Result<> ClientLogs::acknowledge_requests(std::string_view client, int64_t sequence) {
  ClientState state = get_state(client);
  if (sequence > state.sequence) {
    return fail<"sequence_gap.ack", "Cannot acknowledge {0}: the last sequence number of '{1}' is {2}">(
        sequence, client, state.sequence);
  }
  if (sequence <= state.acknowledged) return {};
  while (state.acknowledged < sequence) {
    const int64_t byte_count = get_request(client, ++state.acknowledged).get_byte_count();
    state.byte_count -= byte_count;
    total_bytes_.set(total_bytes_.get() - byte_count);
    requests_.erase({std::string(client), state.acknowledged});
  }
  clients_.put(std::string(client), state);
  return {};
}

Result<> ClientLogs::remove_client(std::string_view client) {
  const ClientState* state = clients_.find(client);
  if (state == nullptr) return fail<"unknown_client", "There is no client '{0}'">(client);
  return acknowledge_requests(client, state->sequence).map([&] { clients_.erase(std::string(client)); });
}

void ClientLogs::write_all(RowWriter& writer) const {
  clients_.write_all(writer);
  requests_.write_all(writer);
}

// Each client starts at its acknowledged number, and its requests are appended again.
void ClientLogs::read(RowReader& reader) {
  std::map<std::string, int64_t> last_sequences;
  reader.for_each_row(clients_table, [&](RowCursor& row) {
    const std::string name = row.read_text();
    const int64_t sequence = last_sequences[name] = row.read_integer(1, INT64_MAX / 2);
    const int64_t acknowledged = row.read_integer(0, sequence);
    clients_.put(name, {acknowledged, acknowledged});
  });
  reader.for_each_row(client_requests_table, [&](RowCursor& row) {
    const std::string name = row.read_text();
    if (!last_sequences.contains(name)) row.throw_corrupt_save();
    row.read_integer(get_state(name).sequence + 1, get_state(name).sequence + 1);
    LoggedRequest request{row.read_text(), row.read_text(), row.read_text()};
    const std::optional<Value> reply = parse_json(request.reply).value;
    if (!reply || reply->get<Object>() == nullptr) row.throw_corrupt_save();
    append_request(name, std::move(request));
  });
  for (const auto& [name, sequence] : last_sequences) {
    if (get_state(name).sequence != sequence)
      throw CorruptSave("table client_requests does not match the sequence number of client " + name);
  }
}

}  // namespace millwright
