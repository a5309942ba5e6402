#pragma once

#include <string>

#include "simulation/system.hpp"
#include "state/saved_map.hpp"
#include "state/saved_value.hpp"

namespace millwright {

/// A request that a client has not acknowledged.
struct LoggedRequest {
  /// Identifies the commands, to detect a sequence number that is reused for others.
  std::string commands_hash;
  /// These two are JSON.
  std::string memo;
  std::string reply;

  int64_t get_byte_count() const { return std::ssize(memo) + std::ssize(reply); }
};

struct ClientState {
  /// Of the last request that was applied.
  int64_t sequence = 0;
  /// The log has the requests after this.
  int64_t acknowledged = 0;
  /// Of the logged requests. It is not saved.
  int64_t byte_count = 0;
};

/// The sequence numbers and saved replies that make requests take effect exactly once. They are saved and
/// rolled back with the world, but are outside the digest.
class ClientLogs final : public PassiveSystem {
public:
  static constexpr size_t max_client_count = 4096;
  static constexpr int64_t max_requests_per_client = 16'384;
  static constexpr int64_t max_bytes_per_client = int64_t{16} << 20U;
  static constexpr int64_t max_total_bytes = int64_t{256} << 20U;

  explicit ClientLogs(ChangeSet& changes);

  const auto& get_clients() const { return clients_.get_all(); }
  /// A client that has sent no request has the default state.
  ClientState get_state(std::string_view client) const;
  /// Precondition: the log of `client` has `sequence`.
  const LoggedRequest& get_request(std::string_view client, int64_t sequence) const;

  /// Fails if a limit forbids another request of `client`.
  Result<> check_capacity(std::string_view client) const;
  /// Logs `request` under the next sequence number of `client`.
  void append_request(std::string_view client, LoggedRequest request);
  /// Frees the log through `sequence`. Fails if that request has not been applied.
  Result<> acknowledge_requests(std::string_view client, int64_t sequence);
  /// Frees the log and resets the sequence number.
  Result<> remove_client(std::string_view client);

  void write_all(RowWriter& writer) const override;
  void read(RowReader& reader) override;

private:
  SavedMap<std::string, ClientState> clients_;
  SavedMap<std::pair<std::string, int64_t>, LoggedRequest> requests_;
  /// It has no rows, and is a SavedValue so that it rolls back.
  SavedValue<int64_t> total_bytes_;
};

}  // namespace millwright
