#include "server/http/router.hpp"

#include <charconv>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "core/json.hpp"
#include "server/http/metrics.hpp"
#include "server/log.hpp"
#include "server/secret.hpp"
#include "server/server.hpp"
#include "storage/world_identity.hpp"

namespace millwright::web {
namespace {

constexpr std::string_view viewer_missing_message =
    "This program was built without the viewer. Install npm, and run CMake and the build again";

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (size_t index = 0; index < text.size(); ++index) {
    const std::string_view digits = text.substr(index + 1, 2);
    uint8_t code = 0;
    const bool escaped = text[index] == '%' &&
                         std::from_chars(digits.begin(), digits.end(), code, 16).ptr - digits.begin() == 2;
    bytes += escaped ? static_cast<char>(code) : text[index];
    if (escaped) index += 2;
  }
  return bytes;
}

/// Browsers cannot set headers on a WebSocket, so the token may also be in the query string.
std::string extract_token(const Request& request) {
  constexpr std::string_view scheme = "bearer ";
  if (to_lowercase(request.authorization.substr(0, scheme.size())) == scheme)
    return std::string(trim(request.authorization.substr(scheme.size())));
  constexpr std::string_view key = "token=";
  for (const std::string_view query_parameter :
       split(request.target.substr(request.target.find('?') + 1), '&')) {
    if (query_parameter.starts_with(key)) return percent_decode(query_parameter.substr(key.size()));
  }
  return "";
}

/// Returns `example.org` for `Example.org:80`, and `::1` for `[::1]:80`.
std::string parse_host(std::string_view authority) {
  if (authority.starts_with('[')) return to_lowercase(authority.substr(1, authority.find(']') - 1));
  return to_lowercase(authority.substr(0, authority.find(':')));
}

enum class HostKind : uint8_t { name, address, loopback };

HostKind classify_host(const std::string& host) {
  if (host == "localhost") return HostKind::loopback;
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return host.starts_with("127.") ? HostKind::loopback : HostKind::address;
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1)
    return IN6_IS_ADDR_LOOPBACK(&v6) ? HostKind::loopback : HostKind::address;
  return HostKind::name;
}

/// Replaces a wildcard `address` with loopback, so that the URL is usable on this machine.
std::string format_local_url(std::string address, uint16_t port) {
  if (address == "0.0.0.0") address = "127.0.0.1";
  if (address == "::") address = "::1";
  if (address.find(':') != std::string::npos) address = '[' + address + ']';
  return fmt::format("http://{}:{}", address, port);
}

Response add_header(Response response, std::string_view name, std::string_view value) {
  response.extra_header = {name, value};
  return response;
}

Response create_wrong_method_response(std::string_view allowed_methods) {
  return add_header(
      create_error_response(405, "wrong_method", fmt::format("This path accepts only {}", allowed_methods)),
      "Allow", allowed_methods);
}

}  // namespace

Response create_error_response(unsigned status, std::string_view code, std::string_view message) {
  Object error = Object().with("code", code).with("message", message);
  return {status, to_json(Object().with("ok", false).with("error", std::move(error))) + '\n'};
}

Router::Router(ServerRuntime& server, HttpOptions options, uint16_t port)
    : server_(server),
      options_(std::move(options)),
      base_url_(format_local_url(options_.address, port)),
      viewer_token_(generate_random_token()) {
  for (std::string& host : options_.allowed_hosts) host = parse_host(host);
  server.viewer_url = get_viewer_url();
}

void Router::log_addresses() const {
  log_info(fmt::format("HTTP is at {}, with the console {}", base_url_,
                       options_.api_tokens.empty() ? "off" : "on"));
  if (options_.viewer_files.empty()) {
    log_warning(viewer_missing_message);
  } else {
    log_info("The viewer is at " + get_viewer_url());
  }
  if (std::ranges::any_of(options_.api_tokens,
                          [](const ApiToken& token) { return token.secret.size() < 16; }))
    log_warning("The API token is short enough to guess. Use at least 16 random characters");
}

// Prevents DNS rebinding: a web page can resolve its own host name to this address and then read the
// responses, which is impossible with a numeric address. The port is ignored, because a tunnel or proxy
// changes it.
bool Router::is_allowed_host(std::string_view authority) const {
  const std::string host = parse_host(authority);
  const std::string bind_address = to_lowercase(options_.address);
  const HostKind kind = classify_host(host);
  return kind == HostKind::loopback ||
         (kind == HostKind::address && classify_host(bind_address) != HostKind::loopback) ||
         host == bind_address || contains(options_.allowed_hosts, host);
}

bool Router::is_allowed_origin(const Request& request) const {
  const size_t scheme_end = request.origin.find("://");
  if (scheme_end == std::string_view::npos) return false;
  const std::string_view authority = request.origin.substr(scheme_end + 3);
  return to_lowercase(authority) == to_lowercase(request.host) ||
         contains(options_.allowed_hosts, parse_host(authority));
}

Route Router::route_request(const Request& request) const {
  if (!request.host.empty() && !is_allowed_host(request.host))
    return create_error_response(
        403, "foreign_host", "The Host header is not an allowed host name. Add the name with --http-host");
  if (!request.origin.empty() && !is_allowed_origin(request))
    return create_error_response(403, "foreign_origin", "Cross-origin requests are not allowed");
  const std::string_view path = request.target.substr(0, request.target.find('?'));
  if (path == "/command" || path == "/console" || path == "/view")
    return route_authenticated_request(path, request);
  return request.method == "GET" || request.method == "HEAD" ? serve_public_path(path)
                                                             : create_wrong_method_response("GET, HEAD");
}

std::optional<TokenScope> Router::find_token_scope(std::string_view path, std::string_view secret) const {
  if (path == "/view") {
    return matches_secret(secret, viewer_token_) ? std::optional(TokenScope{.is_read_only = true})
                                                 : std::nullopt;
  }
  for (const ApiToken& token : options_.api_tokens) {
    if (matches_secret(secret, token.secret)) return token.scope;
  }
  return std::nullopt;
}

Route Router::route_authenticated_request(std::string_view path, const Request& request) const {
  if (path != "/view" && options_.api_tokens.empty())
    return create_error_response(403, "api_off",
                                 "The console is off over HTTP, because MILLWRIGHT_API_TOKEN is not set");
  const auto scope = find_token_scope(path, extract_token(request));
  if (!scope)
    return add_header(create_error_response(401, "bad_token", "The token is missing or wrong"),
                      "WWW-Authenticate", "Bearer");
  if (path == "/command")
    return request.method == "POST" ? Route(RunCommand{*scope}) : create_wrong_method_response("POST");
  if (request.is_websocket_upgrade) return OpenWebSocket{*scope};
  return add_header(create_error_response(426, "not_websocket", "This path requires a WebSocket upgrade"),
                    "Upgrade", "websocket");
}

Response Router::serve_public_path(std::string_view path) const {
  if (path == "/metrics") return {200, format_metrics(server_), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/healthz") {
    if (server_.get_commit_scheduler().get_error_message().empty()) return {200, "{\"ok\":true}\n"};
    return create_error_response(503, "storage_failed",
                                 "The world cannot be saved; see the server log for the cause");
  }
  const auto file = std::ranges::find(options_.viewer_files, path, &StaticFile::path);
  if (file != options_.viewer_files.end()) return {200, std::string(file->bytes), file->content_type};
  return create_error_response(404, "not_found",
                               path == "/" ? viewer_missing_message : "No resource exists at this path");
}

}  // namespace millwright::web
