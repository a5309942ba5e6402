#include "server/sockets.hpp"

#include <cstdio>
#include <memory>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/text.hpp"

namespace millwright {
namespace {

FileDescriptor create_stream_socket(int family) {
  return FileDescriptor(
      check_syscall(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot create a socket"));
}

/// sun_path holds only 107 bytes, so files are addressed through /proc/self/fd.
struct UnixAddress {
  explicit UnixAddress(const FileDescriptor& file, std::string_view suffix = "") {
    fmt::format("/proc/self/fd/{}{}", file.get(), suffix)
        .copy(address.sun_path, sizeof(address.sun_path) - 1);
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{AF_UNIX, {}};
};

bool is_listening(const std::string& path) try {
  connect_unix(path);
  return true;
} catch (const std::system_error& error) {
  if (error.code() != std::errc::connection_refused) throw;
  return false;
}

}  // namespace

std::string get_default_socket_path(const std::string& world_directory) {
  return world_directory + (world_directory.ends_with('/') ? "console.sock" : "/console.sock");
}

FileDescriptor connect_unix(const std::string& path) {
  const std::string error_context = "cannot connect to " + path;
  const FileDescriptor file(check_syscall(open(path.c_str(), O_PATH | O_CLOEXEC), error_context));
  FileDescriptor client = create_stream_socket(AF_UNIX);
  check_syscall(connect(client.get(), UnixAddress(file).get(), sizeof(sockaddr_un)), error_context);
  return client;
}

FileDescriptor listen_tcp(const std::string& address, uint16_t port) {
  const std::string error_context = fmt::format("cannot listen on {} port {}", address, port);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* addresses = nullptr;
  if (const int error = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &addresses)) {
    throw std::runtime_error(fmt::format("{}: {}", error_context, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses_guard(addresses, freeaddrinfo);
  FileDescriptor listener = create_stream_socket(addresses->ai_family);
  const int enabled = 1;
  check_syscall(setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof(enabled)),
                error_context);
  // Accepted sockets inherit TCP_NODELAY.
  check_syscall(setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof(enabled)),
                error_context);
  check_syscall(bind(listener.get(), addresses->ai_addr, addresses->ai_addrlen), error_context);
  check_syscall(listen(listener.get(), SOMAXCONN), error_context);
  return listener;
}

uint16_t get_local_port(const FileDescriptor& listener) {
  // The port has the same offset in sockaddr_in and sockaddr_in6.
  sockaddr_in6 address{};
  socklen_t size = sizeof(address);
  check_syscall(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size),
                "cannot get the socket's local port");
  return ntohs(address.sin6_port);
}

size_t get_send_queue_bytes(int socket) {
  int bytes = 0;
  return ioctl(socket, TIOCOUTQ, &bytes) == 0 ? bytes : 0;
}

bool has_peer_closed(int socket) {
  int domain = AF_UNSPEC;
  socklen_t size = sizeof(domain);
  getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &size);
  // POLLHUP and POLLERR are reported without being requested.
  pollfd request{socket, static_cast<int16_t>(domain == AF_UNIX ? 0 : POLLRDHUP), 0};
  return poll(&request, 1, 0) > 0;
}

gid_t resolve_group(const std::string& name) {
  // The buffer receives the names of the group's members.
  std::vector<char> buffer(size_t{1} << 20U);
  group entry{};
  group* found = nullptr;
  if (getgrnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found) == 0 && found != nullptr)
    return found->gr_gid;
  const auto number = parse_integer(name);
  if (number && *number >= 0 && *number < UINT32_MAX) return static_cast<gid_t>(*number);
  throw std::runtime_error(fmt::format("there is no group '{}'", name));
}

SocketFile::SocketFile(std::string path, std::optional<gid_t> group)
    : path_(std::move(path)), group_(group), directory_(open_parent_directory(path_)) {
  struct stat file_status {};
  if (lstat(path_.c_str(), &file_status) != 0) return;
  if (!S_ISSOCK(file_status.st_mode)) {
    throw std::runtime_error(path_ +
                             " exists and is not a socket. Move it, or choose another path with --socket");
  }
  if (is_listening(path_)) throw std::runtime_error(path_ + " is in use: another server is listening on it");
  check_syscall(unlink(path_.c_str()), "cannot remove " + path_);
}

SocketFile::~SocketFile() {
  struct stat file_status {};
  if (lstat(path_.c_str(), &file_status) == 0 && file_status.st_ino == inode_) unlink(path_.c_str());
}

FileDescriptor SocketFile::listen() {
  const std::string error_context = "cannot listen on " + path_;
  FileDescriptor listener = create_stream_socket(AF_UNIX);
  const UnixAddress temp_address(directory_, fmt::format("/.millwright-{}.sock", getpid()));
  const char* temp_path = temp_address.address.sun_path;
  unlink(temp_path);
  check_syscall(bind(listener.get(), temp_address.get(), sizeof(sockaddr_un)), error_context);
  // No client can connect before listen(), so setting the mode here is not a race.
  if (group_) {
    const int chown_result = lchown(temp_path, static_cast<uid_t>(-1), *group_);
    if (chown_result != 0) unlink(temp_path);
    check_syscall(chown_result,
                  fmt::format("cannot give {} to group {}, of which the server's user must be a member",
                              path_, *group_));
  }
  check_syscall(chmod(temp_path, group_ ? 0660 : 0600), error_context);
  check_syscall(::listen(listener.get(), SOMAXCONN), error_context);
  struct stat file_status {};
  check_syscall(lstat(temp_path, &file_status), error_context);
  // A link never replaces a file either, and unlike RENAME_NOREPLACE it works on ZFS and NFS.
  const int link_result = link(temp_path, path_.c_str());
  const int link_error = errno;
  unlink(temp_path);
  if (link_result != 0) throw std::system_error(link_error, std::generic_category(), error_context);
  inode_ = file_status.st_ino;
  return listener;
}

}  // namespace millwright
