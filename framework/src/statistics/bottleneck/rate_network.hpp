#pragma once

#include <array>
#include <span>

#include "core/containers.hpp"

namespace millwright {

/// The steady state of processes that take from buffers and give to them in fixed proportions. A buffer
/// shares what it receives among its takers, and its outflow among its givers: by priority, then equally.
///
/// It is solved by message passing. Each port has a request, the rate that the other ports of its process
/// allow, and a grant, the rate that the other ports of its buffer allow. The result is exact for a tree.
class RateNetwork {
public:
  enum Side : uint8_t { take, give };

  struct Buffer {
    /// What it receives per second from outside.
    double fixed_supply = 0;
    /// By side: its stock, and its free space. A reserve lifts the limit on that side if it would last long,
    /// or if nothing flows on the other side.
    std::array<double, 2> reserves{};
  };
  struct Port {
    size_t process;
    size_t buffer;
    Side side;
    /// For each run of the process. Above 0.
    double amount = 1;
    int64_t priority = 0;
  };

  static constexpr double unlimited = 1e30;

  size_t add_buffer(const Buffer& buffer);
  Buffer& get_buffer(size_t index) { return buffers_[index].settings; }
  size_t add_process();
  /// Of the ports that limit a process equally, trace_limit prefers the earliest.
  void add_port(const Port& port);

  void solve();
  /// Returns the runs per second of `process`.
  double get_rate(size_t process) const;
  /// Returns the ports through which the limit reaches `process`, from there outward. They alternate between
  /// leaving a process and entering one. The buffer of the last is the limit. Precondition: it has a port.
  std::vector<Port> trace_limit(size_t process) const;

private:
  using PortList = SmallVector<size_t, 4>;

  struct PortState : Port {
    double request = unlimited;
    double grant = unlimited;

    double get_allowed_runs() const { return grant >= unlimited ? unlimited : grant / amount; }
  };
  struct BufferState {
    Buffer settings;
    std::array<PortList, 2> ports;
  };
  struct Trace {
    std::vector<Port> path;
    /// The first path that ran into itself.
    std::vector<Port> cyclic_path;
    std::vector<bool> is_process_visited;
  };

  void update_requests(size_t process, std::vector<size_t>& changed_buffers);
  void update_grants(BufferState& buffer, Side side, std::vector<size_t>& changed_processes);
  void share_among_equals(std::span<const size_t> ports, double available,
                          std::vector<size_t>& changed_processes);
  double sum_requests(std::span<const size_t> ports) const;
  bool trace_process(size_t process, size_t entry_port, Trace& trace) const;
  bool trace_buffer(const Port& entry, Trace& trace) const;

  std::vector<BufferState> buffers_;
  std::vector<PortList> processes_;
  std::vector<PortState> ports_;
  /// Counts the updates of ports, to end the iteration on a cyclic network that does not converge.
  size_t update_count_ = 0;
};

}  // namespace millwright
