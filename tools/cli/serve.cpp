#include <cstdlib>

#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>

#include "server/http/http_server.hpp"
#include "server/log.hpp"
#include "server/rcon.hpp"
#include "server/server.hpp"
#include "subcommand.hpp"
#include "viewer_files.hpp"

namespace millwright {
namespace {

struct ServeOptions : ServerOptions {
  ServeOptions() { install_signal_handlers = true; }

  std::string bind_address = "127.0.0.1";
  std::optional<uint16_t> history_day_limit;
  std::optional<uint16_t> history_size_limit;
  std::optional<uint16_t> memory_limit;
  std::optional<uint16_t> rcon_port;
  std::optional<uint16_t> http_port;
  std::vector<std::string> http_hosts;
  std::string log_level = "info";
  std::string shared_socket_level_text = "2";
};

/// The usual soft limit of 1,024 descriptors is too few for a thousand clients.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// glibc reserves 64 MiB of address space for each thread, which a limit on that space would count.
void limit_malloc_arenas() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}

void add_rcon_listener(ServerRuntime& server, const ServeOptions& options) {
  const char* password = std::getenv("MILLWRIGHT_RCON_PASSWORD");
  if (password == nullptr || *password == '\0')
    return log_warning("RCON is off, because MILLWRIGHT_RCON_PASSWORD is not set");
  // Bind now, so that a port conflict is reported before the world is opened.
  const auto listener =
      std::make_shared<FileDescriptor>(listen_tcp(options.bind_address, *options.rcon_port));
  server.ready_callbacks.emplace_back([=, &server, &options] {
    log_info(fmt::format("RCON is at {} port {}", options.bind_address, get_local_port(*listener)));
    server.get_loop().add_listener(
        std::move(*listener),
        create_rcon_protocol_factory(server.get_loop(), server.get_session_manager(), {password}));
  });
}

HttpOptions create_http_options(const ServeOptions& options) {
  const char* token = std::getenv("MILLWRIGHT_API_TOKEN");
  const char* token_list = std::getenv("MILLWRIGHT_API_TOKENS");
  return {options.bind_address, *options.http_port,
          parse_api_tokens(token != nullptr ? token : "", token_list != nullptr ? token_list : ""),
          options.http_hosts, get_viewer_files()};
}

int run_serve_subcommand(const ServeOptions& options) {
  log_to_standard_error(options.log_level);
  raise_descriptor_limit();
  limit_malloc_arenas();
  try {
    ServerRuntime server(options);
    if (options.rcon_port) add_rcon_listener(server, options);
    std::optional<HttpServer> http_server;
    if (options.http_port) http_server.emplace(server, create_http_options(options));
    server.run();
    return 0;
  } catch (const std::exception& error) {
    log_error(error.what());
    return 1;
  }
}

}  // namespace

Subcommand create_serve_subcommand() {
  const auto options = std::make_shared<ServeOptions>();
  return {
      "serve",
      "Open or create a world, and run it",
      {
          {"WORLD", &options->world, "The world directory", "", true},
          {"--datapacks", &options->datapacks, "A pack or a directory of packs (default WORLD/datapacks)",
           "DIR"},
          {"--socket", &options->socket, "The console socket (default WORLD/console.sock)", "PATH"},
          {"--shared-socket", &options->shared_socket, "A second console socket, for another user", "PATH"},
          {"--shared-socket-group", &options->shared_socket_group, "The group that may connect to it",
           "GROUP"},
          {"--shared-socket-level", &options->shared_socket_level_text, "Its permission level (default 2)",
           "0|1|2|3|4"},
          {"--setup", &options->setup_function, "Run this function if the world is new", "FUNCTION"},
          {"--frozen", &options->frozen, "Start with the clock stopped"},
          {"--watch", &options->watch, "Reload when a pack file is saved"},
          {"--accept-data-loss", &options->accept_data_loss,
           "Start even if the save has lost acknowledged commits"},
          {"--history-days", &options->history_day_limit,
           "The age at which history expires (default 30; 0 turns it off)", "N"},
          {"--history-size", &options->history_size_limit,
           "The most history to keep, in MiB (default 128; 0 turns it off)", "N"},
          {"--memory", &options->memory_limit,
           "The memory that edits may fill, in MiB (default: the process's limits)", "N"},
          {"--rcon-port", &options->rcon_port, "Serve RCON, with the password in MILLWRIGHT_RCON_PASSWORD",
           "N"},
          {"--http-port", &options->http_port,
           "Serve the viewer and metrics, and with MILLWRIGHT_API_TOKEN the console", "N"},
          {"--http-host", &options->http_hosts, "A host name by which HTTP clients reach this server",
           "NAME"},
          {"--bind", &options->bind_address, "The address to bind the ports to (default 127.0.0.1)",
           "ADDRESS"},
          {"--log-level", &options->log_level, "The minimum level to log (default info)",
           "debug|info|warning|error"},
      },
      [options] {
        options->history_days = options->history_day_limit.value_or(options->history_days);
        options->history_mebibytes = options->history_size_limit.value_or(options->history_mebibytes);
        options->memory_mebibytes = options->memory_limit.value_or(0);
        options->shared_socket_level = std::stoi(options->shared_socket_level_text);
        return run_serve_subcommand(*options);
      }};
}

}  // namespace millwright
