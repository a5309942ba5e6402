#include "store/store_links.hpp"

#include <cassert>

#include "core/text.hpp"

namespace millwright {
namespace {

constexpr std::string_view link_key_columns =
    "from_x, from_y, from_z, to_x, to_y, to_z, resource, from_store, to_store";
constexpr Table store_links_table{"store_links", link_key_columns, "amount, ticks, made"};
constexpr Table link_turns_table{"store_link_turns", link_key_columns, "turn", TableUpdate::at_checkpoint};

void write_link_turn(RowWriter& writer, const LinkKey<std::string>& key, const int64_t& turn) {
  const bool has_stores = key.tag.find(' ') != std::string::npos;
  const auto names = has_stores ? split(key.tag, ' ') : std::vector<std::string_view>();
  writer.put(link_turns_table, has_stores
                                   ? Row::from_values(key.from, key.to, names[0], names[1], names[2], turn)
                                   : Row::from_values(key.from, key.to, key.tag, "", "", turn));
}

std::optional<int64_t> to_saved_turn(int64_t turn) {
  return turn != 0 ? std::optional(turn) : std::nullopt;
}

}  // namespace

StoreLinks::StoreLinks(StoreData& data)
    : data_(data),
      links_(data.changes, write_link),
      turns_(
          data.changes,
          [this](const Key& key) {
            const auto* entry = links_.find(key);
            return to_saved_turn(entry != nullptr ? entry->second.turn : 0);
          },
          write_link_turn, [](const Key&, int64_t turn) { return to_saved_turn(turn); }) {
  turns_.enable_snapshots();
}

StoreLinks::Key StoreLinks::make_key(const StoreLink& link) {
  std::string tag(link.get_filter_text());
  if (!link.from_store.empty() || !link.to_store.empty()) tag += ' ' + link.from_store + ' ' + link.to_store;
  return {link.from, link.to, std::move(tag)};
}

void StoreLinks::put_link(const StoreLink& link) {
  if (auto* entry = links_.find(make_key(link))) erase_link(*entry);
  insert_link(link, data_.current_tick, 0);
}

void StoreLinks::insert_link(const StoreLink& link, int64_t creation_tick, int64_t turn) {
  assert(link.from != link.to && link.rate.amount > 0);
  Links::Entry& entry = links_.insert(make_key(link), {link, creation_tick});
  set_turn(entry, turn);
  entry.second.source = &data_.blocks.get_or_create_block(link.from);
  entry.second.destination = &data_.blocks.get_or_create_block(link.to);
  data_.notifier.notify_watchers(*entry.second.destination);
  entry.second.transfer = data_.scheduler.add_transfer(
      {turn, link.from, link.to, entry.first.tag}, creation_tick, link.rate.ticks,
      [this, &entry] { run_link(entry); },
      {std::as_bytes(std::span(&entry, 1)), {entry.second.source, entry.second.destination}});
}

void StoreLinks::erase_link(Links::Entry& entry) {
  data_.scheduler.erase_transfer(entry.second.transfer);
  data_.notifier.notify_watchers(*entry.second.destination);
  turns_.record(entry.first, entry.second.turn_stamp);
  turns_.invalidate_holders();
  links_.erase(entry);
}

void StoreLinks::set_turn(Links::Entry& entry, int64_t turn) {
  Link& link = entry.second;
  if (link.turn == turn) return;
  turns_.record(
      entry.first, link.turn_stamp, [&] { return to_saved_turn(link.turn); }, &link.turn);
  link.turn = turn;
}

size_t StoreLinks::erase_links(Pos from, Pos to, const std::function<bool(const StoreLink&)>& predicate) {
  size_t erased_count = 0;
  for (auto* entry : links_.get_links_between(from, to)) {
    if (!predicate(entry->second)) continue;
    erase_link(*entry);
    ++erased_count;
  }
  return erased_count;
}

void StoreLinks::erase_links_at(Pos pos) {
  for (auto* entry : links_.get_links_at(pos)) erase_link(*entry);
}

std::vector<const StoreLink*> StoreLinks::get_links_at(Pos pos) const {
  std::vector<const StoreLink*> links;
  for (const auto* entry : links_.get_links_at(pos)) links.push_back(&entry->second);
  return links;
}

void StoreLinks::refresh_all_links() {
  for (auto& [key, link] : links_) {
    if (link.filter && !link.filter->is_literal())
      link.filter = data_.filters.resolve(link.filter->get_text());
    data_.scheduler.wake_transfer(link.transfer);
  }
}

void StoreLinks::run_link(Links::Entry& entry) {
  const Link& link = entry.second;
  const StoreEndpoint source(data_.blocks, link.source, StoreAccess::link_source, link.from_store);
  const TransferFilter filter{link.filter.get()};
  if (!filter.matches_any(source)) return wait_for_source(data_.scheduler, source, filter, link.from_store);
  const StoreEndpoint destination(data_.blocks, link.destination, StoreAccess::link_destination,
                                  link.to_store);
  AutomaticTransfer transfer(data_.contents, data_.feed_policy, source, destination, filter);
  if (transfer.move_resources(link.rate.amount) == 0)
    return wait_for_destination(link, source, destination, transfer);
  set_turn(entry, data_.next_turn.increment());
  data_.scheduler.finish_move(link.turn);
}

void StoreLinks::wait_for_destination(const Link& link, const StoreEndpoint& source,
                                      const StoreEndpoint& destination, const AutomaticTransfer& transfer) {
  using enum TransferScheduler::Condition::Kind;
  TransferScheduler& scheduler = data_.scheduler;
  const BlockList& dependencies = transfer.get_dependencies();
  if (std::ranges::none_of(destination.stores, &Store::has_free_space) && !destination.is_flowing())
    return scheduler.wait_in_queue(*link.destination, {full_destination, {}, link.to_store});
  if (transfer.depends_on_flows()) {
    scheduler.wait_at_most_one_period();
  } else if (link.filter && link.filter->is_literal() && dependencies.size() == 1 &&
             source.target != destination.target) {
    return scheduler.wait_in_queue(*link.destination,
                                   {refused_resource, link.filter->get_first_member(), link.to_store});
  }
  scheduler.wait_for_changes(*link.source, {dependencies.data(), dependencies.size()});
}

void StoreLinks::roll_back() {
  for (const auto& [key, old_link] : links_.get_old_values()) {
    if (auto* entry = links_.find(key)) erase_link(*entry);
    if (old_link) insert_link(*old_link, old_link->creation_tick, old_link->turn);
  }
}

void StoreLinks::write_link(RowWriter& writer, const Key& key, const Link& link) {
  writer.put(store_links_table,
             Row::from_values(key.from, key.to, link.get_filter_text(), link.from_store, link.to_store,
                              link.rate.amount, link.rate.ticks, link.creation_tick));
}

void StoreLinks::write_all(RowWriter& writer) const {
  links_.write_all(writer);
  for (const auto& [key, link] : links_) {
    if (link.turn != 0) write_link_turn(writer, key, link.turn);
  }
}

StoreLink StoreLinks::read_link_key(RowCursor& row) {
  StoreLink link{row.read_pos(), row.read_pos()};
  if (link.from == link.to) row.throw_corrupt_save();
  link.filter = data_.filters.resolve(read_saved_filter(row));
  for (std::string* name : {&link.from_store, &link.to_store}) {
    *name = row.read_text();
    if (name->find(' ') != std::string::npos) row.throw_corrupt_save();
  }
  return link;
}

void StoreLinks::read(RowReader& reader) {
  HashMap<Key, int64_t> turns;
  reader.for_each_row(link_turns_table, [&](RowCursor& row) {
    Key key = make_key(read_link_key(row));
    turns.emplace(std::move(key), row.read_integer(1));
  });
  reader.for_each_row(store_links_table, [&](RowCursor& row) {
    StoreLink link = read_link_key(row);
    link.rate = {row.read_integer(1, max_amount), row.read_integer(1, TransferRate::max_ticks)};
    const int64_t* turn = find_or_null(turns, make_key(link));
    insert_link(link, row.read_integer(0, data_.current_tick), turn != nullptr ? *turn : 0);
  });
}

}  // namespace millwright
