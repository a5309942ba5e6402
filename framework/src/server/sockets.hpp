#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <sys/types.h>

#include "storage/files.hpp"

// Socket creation. Every function throws a std::runtime_error with a message for the administrator.

namespace millwright {

/// Returns the console socket path that is used when `--socket` is not specified.
std::string get_default_socket_path(const std::string& world_directory);

/// Connects to a Unix socket. `path` may exceed the length limit of sockaddr_un.
FileDescriptor connect_unix(const std::string& path);

/// Listens on a numeric IPv4 or IPv6 address, or on the first address of a host name. Port 0 selects a free
/// port.
FileDescriptor listen_tcp(const std::string& address, uint16_t port);
uint16_t get_local_port(const FileDescriptor& listener);
/// The bytes that the kernel holds for the peer of `socket`. A change shows that the peer reads, long before
/// the socket becomes writable again.
size_t get_send_queue_bytes(int socket);
/// Whether the peer of `socket` has closed it, even if input is still unread. Over TCP this includes a peer
/// that has only shut down its sending, because the two look the same.
bool has_peer_closed(int socket);

/// Returns the id of the group that has the name or the number `name`.
gid_t resolve_group(const std::string& name);

/// Owns the path of a listening Unix socket, and unlinks it on destruction.
class SocketFile {
public:
  /// Removes a stale socket at `path`. Throws if `path` is a listening socket or any other type of file.
  explicit SocketFile(std::string path, std::optional<gid_t> group = {});
  SocketFile(const SocketFile&) = delete;
  ~SocketFile();

  const std::string& get_path() const { return path_; }
  /// The socket appears at the path atomically, already listening and with mode 0600, or 0660 if it has a
  /// group.
  FileDescriptor listen();

private:
  std::string path_;
  std::optional<gid_t> group_;
  FileDescriptor directory_;
  uint64_t inode_ = 0;
};

}  // namespace millwright
