#include "statistics/bottleneck/rate_network.hpp"

#include <numeric>

namespace millwright {
namespace {

/// A reserve that lasts this long with no flow on the other side counts as unlimited.
constexpr double reserve_horizon_seconds = 600;
/// The relative differences below which a message has not changed, and two limits are equal.
constexpr double convergence_tolerance = 1e-9;
constexpr double tie_tolerance = 1e-6;
constexpr size_t max_updates_per_port = 100;
constexpr size_t min_update_limit = 50'000;
constexpr size_t no_port = SIZE_MAX;

/// Returns whether `message` has changed.
bool update_message(double& message, double value) {
  value = std::min(value, RateNetwork::unlimited);
  if (std::abs(message - value) <= convergence_tolerance * message) return false;
  message = value;
  return true;
}

}  // namespace

size_t RateNetwork::add_buffer(const Buffer& buffer) {
  buffers_.push_back({buffer, {}});
  return buffers_.size() - 1;
}

size_t RateNetwork::add_process() {
  processes_.emplace_back();
  return processes_.size() - 1;
}

void RateNetwork::add_port(const Port& port) {
  processes_[port.process].push_back(ports_.size());
  buffers_[port.buffer].ports[port.side].push_back(ports_.size());
  ports_.push_back({port});
}

void RateNetwork::solve() {
  std::vector<size_t> changed_buffers(buffers_.size());
  std::iota(changed_buffers.begin(), changed_buffers.end(), 0);
  std::vector<size_t> changed_processes;
  while (!changed_buffers.empty() &&
         update_count_ < min_update_limit + max_updates_per_port * ports_.size()) {
    for (const size_t buffer : std::exchange(changed_buffers, {})) {
      for (const Side side : {take, give}) update_grants(buffers_[buffer], side, changed_processes);
    }
    sort_unique(changed_processes);
    for (const size_t process : std::exchange(changed_processes, {}))
      update_requests(process, changed_buffers);
    sort_unique(changed_buffers);
  }
}

double RateNetwork::get_rate(size_t process) const {
  double rate = unlimited;
  for (const size_t port : processes_[process]) rate = std::min(rate, ports_[port].get_allowed_runs());
  return rate;
}

void RateNetwork::update_requests(size_t process, std::vector<size_t>& changed_buffers) {
  double lowest = unlimited;
  double second_lowest = unlimited;
  for (const size_t port : processes_[process]) {
    const double runs = ports_[port].get_allowed_runs();
    second_lowest = std::min(second_lowest, std::max(lowest, runs));
    lowest = std::min(lowest, runs);
  }
  for (const size_t index : processes_[process]) {
    PortState& port = ports_[index];
    const double runs = port.get_allowed_runs() == lowest ? second_lowest : lowest;
    if (update_message(port.request, runs >= unlimited ? unlimited : runs * port.amount))
      changed_buffers.push_back(port.buffer);
  }
  update_count_ += processes_[process].size();
}

double RateNetwork::sum_requests(std::span<const size_t> ports) const {
  double total = 0;
  for (const size_t port : ports) total += ports_[port].request;
  return total;
}

void RateNetwork::update_grants(BufferState& buffer, Side side, std::vector<size_t>& changed_processes) {
  const std::span ports(buffer.ports[side].data(), buffer.ports[side].size());
  const PortList& opposite_ports = buffer.ports[1 - side];
  double available =
      buffer.settings.fixed_supply + sum_requests({opposite_ports.data(), opposite_ports.size()});
  const double reserve = buffer.settings.reserves[side];
  if (reserve > 0 && (available == 0 || reserve >= sum_requests(ports) * reserve_horizon_seconds))
    available = unlimited;
  std::ranges::sort(
      ports, {}, [&](size_t port) { return std::tuple(-ports_[port].priority, ports_[port].request, port); });
  for (auto first = ports.begin(); first != ports.end();) {
    const auto last = std::find_if(
        first, ports.end(), [&](size_t port) { return ports_[port].priority != ports_[*first].priority; });
    share_among_equals({first, last}, available, changed_processes);
    if (available < unlimited) available = std::max(available - sum_requests({first, last}), 0.0);
    first = last;
  }
  update_count_ += ports.size();
}

/// Grants each of `ports`, which are sorted by request, the max-min fair share that it would get if its own
/// request were unlimited.
void RateNetwork::share_among_equals(std::span<const size_t> ports, double available,
                                     std::vector<size_t>& changed_processes) {
  SmallVector<double, 8> prefix_sums(ports.size() + 1);
  for (size_t rank = 0; rank < ports.size(); ++rank)
    prefix_sums[rank + 1] = prefix_sums[rank] + ports_[ports[rank]].request;
  for (size_t rank = 0; rank < ports.size(); ++rank) {
    PortState& port = ports_[ports[rank]];
    // The share of each remaining port, if the first `count` of the others get their whole requests.
    const auto get_share = [&](size_t count) {
      const double served = count <= rank ? prefix_sums[count] : prefix_sums[count + 1] - port.request;
      return (available - served) / static_cast<double>(ports.size() - count);
    };
    size_t low = 0;
    for (size_t high = ports.size() - 1; low < high;) {
      const size_t middle = (low + high) / 2;
      if (ports_[ports[middle < rank ? middle : middle + 1]].request < get_share(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (update_message(port.grant, available >= unlimited ? unlimited : std::max(get_share(low), 0.0)))
      changed_processes.push_back(port.process);
  }
}

std::vector<RateNetwork::Port> RateNetwork::trace_limit(size_t process) const {
  Trace trace{{}, {}, std::vector<bool>(processes_.size())};
  return trace_process(process, no_port, trace) ? std::move(trace.path) : std::move(trace.cyclic_path);
}

/// Follows the ports that limit `process` most. Returns whether `trace.path` then ends at a limit.
bool RateNetwork::trace_process(size_t process, size_t entry_port, Trace& trace) const {
  trace.is_process_visited[process] = true;
  double lowest = unlimited;
  for (const size_t port : processes_[process]) {
    if (port != entry_port) lowest = std::min(lowest, ports_[port].get_allowed_runs());
  }
  for (const size_t port : processes_[process]) {
    if (port == entry_port || ports_[port].get_allowed_runs() > lowest * (1 + tie_tolerance)) continue;
    trace.path.push_back(ports_[port]);
    if (trace_buffer(ports_[port], trace)) return true;
    trace.path.pop_back();
  }
  return false;
}

/// Follows the ports on the other side of the buffer of `entry`, the largest first.
bool RateNetwork::trace_buffer(const Port& entry, Trace& trace) const {
  PortList ports = buffers_[entry.buffer].ports[1 - entry.side];
  if (ports.empty()) return true;
  std::ranges::sort(ports, {}, [&](size_t port) { return std::pair(-ports_[port].request, port); });
  for (const size_t port : ports) {
    if (trace.is_process_visited[ports_[port].process]) continue;
    trace.path.push_back(ports_[port]);
    if (trace_process(ports_[port].process, port, trace)) return true;
    trace.path.pop_back();
  }
  if (trace.cyclic_path.empty()) trace.cyclic_path = trace.path;
  return false;
}

}  // namespace millwright
