#include "command/request_runner.hpp"

#include "command/localizer.hpp"
#include "command/render.hpp"
#include "command/request.hpp"
#include "core/json.hpp"
#include "simulation/client_logs.hpp"

namespace millwright {
namespace {

constexpr size_t max_results_bytes = size_t{16} << 20U;
constexpr size_t max_logged_results_bytes = size_t{1} << 20U;

/// Stands for a write to a client's log, in permission checks and in the wait for a commit.
const std::shared_ptr<const RegisteredCommand>& get_logging_command() {
  static const auto command =
      std::make_shared<const RegisteredCommand>(RegisteredCommand{{}, Syntax("client", {})});
  return command;
}

/// Runs one request.
class RequestRunner {
public:
  RequestRunner(Commands& commands, const Caller& caller)
      : commands_(commands), simulation_(commands.get_simulation()), caller_(caller) {}

  Reply run_line(std::string_view line) {
    const bool is_outermost = simulation_.is_idle();
    try {
      const Result<> status = request_.parse(line).and_then(
          [&] { return request_.client.empty() ? run_transaction() : run_exactly_once(); });
      if (!status) set_failure(status.error());
    } catch (const std::exception&) {
      if (!is_outermost) throw;
      set_failure(describe_current_exception().value());
    }
    return std::move(reply_);
  }

private:
  /// Returns a reply that has only the request's `id`.
  Object start_reply() const { return request_.id ? Object().with("id", *request_.id) : Object(); }

  void set_failure(const Error& error) {
    const Localizer localizer(*simulation_.get_definitions(), caller_.locale);
    reply_.request_json =
        to_json(start_reply().with("ok", false).with("error", describe_error(error, localizer)));
    reply_.result = Failure(error);
  }

  /// A logged reply is parsed again by each replay and each start. One that holds other replies, as that of
  /// `client log` does, can be nested too deeply for that.
  Result<> check_loggable(std::string_view json) const {
    if (request_.client.empty()) return {};
    const ParsedJson parsed = parse_json(json);
    if (parsed.errors.empty()) return {};
    return fail<"too_large.nesting", "The reply to this request cannot be logged: {0}">(
        parsed.errors[0].message);
  }

  /// Sets the reply of a success. The results are written one at a time, so that their size stays bounded.
  Result<> run_commands() {
    const size_t max_bytes = request_.client.empty() ? max_results_bytes : max_logged_results_bytes;
    std::string json = to_json(start_reply().with("ok", true));
    json.pop_back();
    json += R"(,"data":{"results":[)";
    Array results;
    results.reserve(request_.commands.size());
    for (Words& words : request_.commands) {
      Reply step = commands_.start(caller_, words);
      if (step.command != nullptr &&
          (step.command->access == Access::read_write || step.command->waits_for_commit))
        reply_.command = step.command;
      if (!step.result) return attach_command_index(step.result.error(), results.size());
      if (!results.empty()) json += ',';
      write_json(*step.result, json);
      if (json.size() > max_bytes) {
        const Failure failure =
            fail<"too_large.results", "The results of this request may have at most {0} MiB">(max_bytes >>
                                                                                              20U);
        return attach_command_index(failure.value(), results.size());
      }
      results.push_back(std::move(*step.result));
    }
    json += "]}}";
    if (auto loggable = check_loggable(json); !loggable) return loggable;
    reply_.request_json = std::move(json);
    reply_.result = Object().with("results", std::move(results));
    return {};
  }

  Result<> run_transaction() {
    Result<> status;
    bool has_run = false;
    const auto run_and_decide = [&]() -> Result<> {
      status = run_commands();
      has_run = true;
      if (request_.is_dry_run) return fail<"dry_run", "A dry run is rolled back">();
      return status;
    };
    const Result<> outcome = simulation_.run_transaction(run_and_decide, request_.actor);
    return has_run ? status : outcome;
  }

  /// Returns the failures that are not logged, and so leave the sequence number unused.
  Result<> run_exactly_once() {
    const auto& command = get_logging_command();
    if (auto permitted = commands_.check_permission(caller_, *command); !permitted) return permitted;
    if (commands_.check_write_allowed) {
      if (auto allowed = commands_.check_write_allowed(*command); !allowed) return allowed;
    }
    // Even a replay or a refusal may report a request that is not on disk yet.
    reply_.command = command;
    ClientLogs& logs = simulation_.get_system<ClientLogs>();
    const ClientState state = logs.get_state(request_.client);
    if (request_.sequence <= state.acknowledged) {
      return fail<"sequence_expired", "Request {0} of client '{1}' was acknowledged, and its reply freed">(
          request_.sequence, request_.client);
    }
    if (request_.sequence <= state.sequence)
      return replay_request(logs.get_request(request_.client, request_.sequence));
    if (request_.sequence != state.sequence + 1) {
      return fail<"sequence_gap", "The sequence number of client '{0}' is {1}; expected {2}">(
          request_.client, request_.sequence, state.sequence + 1);
    }
    if (auto capacity = logs.check_capacity(request_.client); !capacity) return capacity;
    if (request_.is_dry_run) return run_transaction();
    // The outer change makes the log entry atomic with the commands and their hooks.
    return simulation_.apply_change([&]() -> Result<> {
      if (const Result<> status = run_transaction(); !status) set_failure(status.error());
      logs.append_request(request_.client,
                          {to_text(request_.hash_commands()), to_json(request_.memo), reply_.request_json});
      return {};
    });
  }

  Result<> replay_request(const LoggedRequest& logged) {
    if (logged.commands_hash != to_text(request_.hash_commands())) {
      return fail<"sequence_conflict", "Request {0} of client '{1}' was applied with other commands">(
          request_.sequence, request_.client);
    }
    const Value saved = parse_json(logged.reply).value.value_or(Object());
    Object reply = *saved.get<Object>();
    if (request_.id) reply["id"] = *request_.id;
    reply["replayed"] = true;
    reply_.request_json = to_json(std::move(reply));
    if (const Value* data = saved.find("data")) {
      reply_.result = *data;
      return {};
    }
    const Value* error = saved.find("error");
    reply_.result = fail<"replayed_failure", "The request failed when it was first sent: {0}">(
        error != nullptr ? to_json(*error) : logged.reply);
    return {};
  }

  Commands& commands_;
  Simulation& simulation_;
  Caller caller_;
  CommandRequest request_;
  /// Its `command` is one that makes the reply wait for a commit, or null.
  Reply reply_;
};

}  // namespace

Reply run_request(Commands& commands, const Caller& caller, std::string_view line) {
  return RequestRunner(commands, caller).run_line(line);
}

}  // namespace millwright
