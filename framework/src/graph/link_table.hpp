#pragma once

#include <cassert>
#include <map>
#include <set>
#include <variant>

#include "millwright/geometry.hpp"
#include "state/record_table.hpp"

namespace millwright {

/// The two blocks that a link joins. `tag` distinguishes several links between them.
template <class Tag = std::monostate>
struct LinkKey {
  Pos from;
  Pos to;
  Tag tag{};

  friend auto operator<=>(const LinkKey&, const LinkKey&) = default;
  friend size_t hash_value(const LinkKey& key) {
    return boost::hash_value(std::tie(key.from, key.to, key.tag));
  }
};

/// Receives the ends of a link that is being added or erased. It must not modify any system.
using LinkObserver = std::function<void(Pos from, Pos to, bool is_added)>;

/// Saved links between blocks, indexed by both ends. Power wires, signal wires and conveyors all use it.
///
/// Adding and erasing a link is recorded in the change set. A link's `Value` may be modified in place only in
/// the fields that are not saved. Entries never move.
template <class Value = std::monostate, class Tag = std::monostate>
class LinkTable {
public:
  /// `Tag{}` must be the lowest tag.
  using Key = LinkKey<Tag>;
  using Entry = std::pair<const Key, Value>;
  using Records = RecordTable<Key, Value>;

  LinkTable(ChangeSet& changes, typename Records::Serializer write_row)
      : write_row_(write_row),
        records_(
            changes,
            [this](const Key& key) {
              const Entry* link = find(key);
              return link != nullptr ? std::optional(link->second) : std::nullopt;
            },
            write_row) {}

  void set_observer(LinkObserver observer) { observer_ = std::move(observer); }

  size_t size() const { return links_.size(); }
  auto begin() { return links_.begin(); }
  auto end() { return links_.end(); }
  auto begin() const { return links_.cbegin(); }
  auto end() const { return links_.cend(); }
  /// Null if there is no such link.
  Entry* find(const Key& key) {
    const auto link = index_.find(key);
    return link != index_.end() ? *link : nullptr;
  }

  /// Precondition: there is no link with `key`.
  Entry& insert(const Key& key, Value value = {}) {
    records_.record(key);
    const auto [link, inserted] = links_.emplace(key, std::move(value));
    assert(inserted);
    index_.insert(&*link);
    incoming_.emplace(reverse_key(key), &*link);
    if (observer_) observer_(key.from, key.to, true);
    return *link;
  }
  void erase(const Entry& link) {
    records_.record(link.first);
    if (observer_) observer_(link.first.from, link.first.to, false);
    index_.erase(link.first);
    incoming_.erase(reverse_key(link.first));
    links_.erase(links_.find(link.first));
  }

  /// The links that start at `pos`, then those that only end there, each in order of the other end.
  SmallVector<Entry*, 4> get_links_at(Pos pos) const {
    SmallVector<Entry*, 4> result;
    const Key first{pos, world_bounds.min};
    for (auto link = links_.lower_bound(first); link != links_.end() && link->first.from == pos; ++link) {
      result.push_back(&*link);
    }
    for (auto link = incoming_.lower_bound(first); link != incoming_.end() && link->first.from == pos;
         ++link) {
      if (link->first.to != pos) result.push_back(link->second);
    }
    return result;
  }
  /// The links from `from` to `to`, in order of tag.
  SmallVector<Entry*, 4> get_links_between(Pos from, Pos to) const {
    SmallVector<Entry*, 4> result;
    for (auto link = links_.lower_bound({from, to});
         link != links_.end() && link->first.from == from && link->first.to == to; ++link) {
      result.push_back(&*link);
    }
    return result;
  }

  /// For a rollback. See RecordTable.
  std::vector<typename Records::OldValue> get_old_values() const { return records_.get_old_values(); }

  void write_all(RowWriter& writer) const {
    for (const auto& [key, value] : links_) write_row_(writer, key, value);
  }

private:
  /// Hashes and compares entries by their keys.
  struct ByKey {
    using is_transparent = void;

    static const Key& get_key(const Key& key) { return key; }
    static const Key& get_key(const Entry* link) { return link->first; }
    size_t operator()(const auto& link) const { return hash_value(get_key(link)); }
    bool operator()(const auto& lhs, const auto& rhs) const { return get_key(lhs) == get_key(rhs); }
  };

  static Key reverse_key(const Key& key) { return {key.to, key.from, key.tag}; }

  /// Mutable because the const lookups return entries whose unsaved fields may be modified.
  mutable std::map<Key, Value> links_;
  boost::unordered_flat_set<Entry*, ByKey, ByKey> index_;
  /// By reversed key.
  std::map<Key, Entry*> incoming_;
  typename Records::Serializer write_row_;
  Records records_;
  LinkObserver observer_;
};

}  // namespace millwright
