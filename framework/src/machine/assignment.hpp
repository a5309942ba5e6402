#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace millwright {

/// A maximum flow from supplies to demands. Earlier demands and earlier connections are preferred.
class Assignment {
public:
  struct Connection {
    size_t demand;
    size_t supply;
    int64_t amount = 0;
  };

  /// Supplies and demands are each numbered from 0.
  void add_supply(int64_t amount) { supplies_.push_back({amount}); }
  void add_demand(int64_t amount) { demands_.push_back({amount}); }
  void connect_last_demand(size_t supply);

  /// Returns whether every demand is met.
  bool solve();
  /// In the order in which they were added.
  std::span<const Connection> get_connections() const { return connections_; }
  int64_t get_unmet_amount(size_t demand) const { return demands_[demand].remaining; }

private:
  struct Node {
    int64_t remaining;
    std::vector<size_t> connections;
  };

  bool augment_path(size_t start_demand);

  std::vector<Node> supplies_;
  std::vector<Node> demands_;
  std::vector<Connection> connections_;
};

}  // namespace millwright
