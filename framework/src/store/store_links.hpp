#pragma once

#include "graph/link_table.hpp"
#include "store/store_data.hpp"

namespace millwright {

/// A link moves up to `rate.amount` every `rate.ticks` ticks, counted from its creation.
struct StoreLink {
  Pos from;
  Pos to;
  /// Null for any resource.
  FilterPtr filter;
  /// Each is empty, or selects one store of its block.
  std::string from_store;
  std::string to_store;
  TransferRate rate;

  std::string_view get_filter_text() const { return filter ? std::string_view(filter->get_text()) : ""; }
};

/// The links that transfer resources between stores.
class StoreLinks {
public:
  /// `data` must outlive this object.
  explicit StoreLinks(StoreData& data);

  /// Replaces any link with the same ends, stores and filter.
  void put_link(const StoreLink& link);
  /// Erases the links from `from` to `to` that satisfy `predicate`, and returns their number.
  size_t erase_links(Pos from, Pos to, const std::function<bool(const StoreLink&)>& predicate);
  void erase_links_at(Pos pos);
  /// Returns the outgoing links of `pos`, then its incoming links.
  std::vector<const StoreLink*> get_links_at(Pos pos) const;
  size_t size() const { return links_.size(); }
  void set_observer(LinkObserver observer) { links_.set_observer(std::move(observer)); }

  /// Call it when tags or recipes have changed, which may unblock any link.
  void refresh_all_links();

  void roll_back();
  void write_all(RowWriter& writer) const;
  /// Precondition: the world's blocks and the current tick are loaded.
  void read(RowReader& reader);

private:
  /// The tag is the filter, followed by the two store names unless both are empty, with spaces between.
  using Key = LinkKey<std::string>;
  struct Link : StoreLink {
    int64_t creation_tick = 0;
    /// It changes on every move, so it has its own table.
    int64_t turn = 0;
    // The rest is not saved.
    Epoch turn_stamp = 0;
    TransferScheduler::TransferId transfer = 0;
    StoreBlock* source = nullptr;
    StoreBlock* destination = nullptr;
  };
  using Links = LinkTable<Link, std::string>;

  static Key make_key(const StoreLink& link);
  static void write_link(RowWriter& writer, const Key& key, const Link& link);
  void insert_link(const StoreLink& link, int64_t creation_tick, int64_t turn);
  void erase_link(Links::Entry& entry);
  void set_turn(Links::Entry& entry, int64_t turn);
  void run_link(Links::Entry& entry);
  void wait_for_destination(const Link& link, const StoreEndpoint& source, const StoreEndpoint& destination,
                            const AutomaticTransfer& transfer);
  StoreLink read_link_key(RowCursor& row);

  StoreData& data_;
  Links links_;
  /// Each is held in Link::turn.
  RecordTable<Key, int64_t, int64_t> turns_;
};

}  // namespace millwright
