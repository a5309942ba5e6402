#include "world/tag_registry.hpp"

#include <utility>

namespace millwright {
namespace {

/// Bounds the cost of deeply nested removals, each of which needs its own copy of a tag.
constexpr size_t max_tag_entry_visits = size_t{1} << 22U;

/// Whether the tag `id` is normally supplied by Minecraft or by a mod loader.
bool is_game_tag(const Id& id) {
  return contains(make_names("minecraft", "c", "forge", "neoforge"), id.get_namespace());
}

}  // namespace

/// Traverses with explicit stacks, because the nesting depth of tags is unbounded.
class TagRegistry::Resolver {
public:
  Resolver(const std::map<Id, Definition>& tags, const MemberCheck& check_member)
      : tags_(tags), check_member_(check_member) {}

  Result<std::vector<Id>> resolve_members(const Id& root) {
    if (const auto status = sort_topologically(root); !status) return fail(status);
    separate_tags_.insert(root);
    for (const Id& id : sorted_tags_) {
      if (separate_tags_.contains(id)) members_[id] = collect_members(id);
      if (visit_count_ > max_tag_entry_visits + entry_count_) {
        return fail<"too_large.tag", "The 'remove' lists within the tag #{0} cover more than {1} entries">(
            root, max_tag_entry_visits);
      }
    }
    return std::move(members_[root]);
  }

private:
  /// Validates the tags that `root` reaches, and lists each after those that it names.
  Result<> sort_topologically(const Id& root) {
    struct StackFrame {
      std::map<Id, Definition>::const_iterator tag;
      size_t next_entry = 0;
    };
    std::vector<StackFrame> stack{{tags_.find(root)}};
    HashMap<Id, bool> finished{{root, false}};
    while (!stack.empty()) {
      const auto& [parent, definition] = *stack.back().tag;
      if (definition.error) return Failure(*definition.error);
      if (stack.back().next_entry == definition.entries.size()) {
        finished[parent] = true;
        sorted_tags_.push_back(parent);
        entry_count_ += definition.entries.size();
        stack.pop_back();
        continue;
      }
      const Entry& entry = definition.entries[stack.back().next_entry++];
      if (entry.is_removal) separate_tags_.insert(parent);
      if (auto status = check_required_entry(parent, entry); !status) return status;
      const auto nested = entry.is_tag ? tags_.find(entry.id) : tags_.end();
      if (nested == tags_.end()) continue;
      if (const auto [it, inserted] = finished.emplace(entry.id, false); inserted) {
        stack.push_back({nested});
      } else if (!it->second) {
        return fail<"invalid_tag.cycle", "The tags form a cycle: #{0} contains itself through #{1}">(entry.id,
                                                                                                     parent);
      }
    }
    return {};
  }

  Result<> check_required_entry(const Id& parent, const Entry& entry) const {
    if (!entry.required || (entry.is_tag && tags_.contains(entry.id))) return {};
    const Result<> status = entry.is_tag ? Result<>() : check_member_(entry.id);
    if (!entry.is_tag && status) return {};
    const std::string suggestion = entry.is_tag ? suggest_id(entry.id, tags_) : status.error().suggestion;
    if (entry.is_tag && is_game_tag(entry.id)) {
      return add_suggestion(
          suggestion, fail<"invalid_tag.missing_game_data",
                           "The tag #{0} names #{1}, which does not exist: no tags are built in, so the "
                           "game's data must be added as a pack">(parent, entry.id));
    }
    return add_suggestion(suggestion,
                          fail<"invalid_tag.missing", "The tag #{0} names {1}, which does not exist">(
                              parent, (entry.is_tag ? "#" : "") + entry.id.get_text()));
  }

  /// Applies the entries of `id` in order. A member that is removed and added again moves to the end.
  std::vector<Id> collect_members(const Id& id) {
    std::vector<Id> additions;
    HashMap<Id, size_t> addition_indexes;
    HashSet<Id> expanded_tags;
    bool was_removal = false;
    for (const Entry& entry : tags_.at(id).entries) {
      if (std::exchange(was_removal, entry.is_removal) != entry.is_removal) expanded_tags = {};
      for_each_member(entry, expanded_tags, [&](const Id& member) {
        if (entry.is_removal) {
          addition_indexes.erase(member);
        } else if (addition_indexes.emplace(member, additions.size()).second) {
          additions.push_back(member);
        }
      });
    }
    std::vector<Id> members;
    for (size_t index = 0; index < additions.size(); ++index) {
      const size_t* last_index = find_or_null(addition_indexes, additions[index]);
      if (last_index != nullptr && *last_index == index) members.push_back(additions[index]);
    }
    return members;
  }

  /// Visits the members that `root` stands for, except those reached through `expanded_tags`.
  void for_each_member(const Entry& root, HashSet<Id>& expanded_tags,
                       const std::function<void(const Id&)>& visit) {
    for (std::vector<const Entry*> stack{&root}; !stack.empty();) {
      if (++visit_count_ > max_tag_entry_visits + entry_count_) return;
      const Entry& entry = *stack.back();
      stack.pop_back();
      if (!entry.is_tag) {
        if (entry.required || check_member_(entry.id)) visit(entry.id);
      } else if (!tags_.contains(entry.id) || !expanded_tags.insert(entry.id).second) {
        continue;
      } else if (const auto* members = find_or_null(members_, entry.id)) {
        visit_count_ += members->size();
        std::ranges::for_each(*members, visit);
      } else {
        const std::vector<Entry>& entries = tags_.at(entry.id).entries;
        for (size_t index = entries.size(); index-- > 0;) stack.push_back(&entries[index]);
      }
    }
  }

  const std::map<Id, Definition>& tags_;
  const MemberCheck& check_member_;
  std::vector<Id> sorted_tags_;
  /// The tags that are resolved by themselves, because their removals must not affect a containing tag.
  HashSet<Id> separate_tags_;
  HashMap<Id, std::vector<Id>> members_;
  size_t entry_count_ = 0;
  size_t visit_count_ = 0;
};

std::vector<Id> TagRegistry::list_ids() const {
  std::vector<Id> ids;
  ids.reserve(tags_.size());
  for (const auto& [id, definition] : tags_) ids.push_back(id);
  return ids;
}

void TagRegistry::read(const Id& id, const Field& root) {
  fingerprint_ = fingerprint_.combine(id.get_text()).combine(Hash::from_value(root.value()));
  std::vector<Entry>& entries = tags_[id].entries;
  if (!root.expect_fields(make_names("values", "replace", "remove"))) return;
  if (root["replace"].read_boolean().value_or(false)) entries.clear();
  const auto read_entries = [&](const Field& list, bool is_removal) {
    for (const Field& item : list.read_items()) {
      const bool is_object_form = item.is<Object>() && item.expect_fields(make_names("id", "required"));
      const Field name = is_object_form ? item.get_required("id") : item;
      const bool required = item["required"].read_boolean().value_or(true) && !is_removal;
      const auto text = name.read_string();
      if (!text) continue;
      const bool is_tag = trim(*text).starts_with('#');
      if (auto entry_id = name.unwrap_or_report(Id::parse(trim(*text).substr(is_tag ? 1 : 0))))
        entries.push_back({std::move(*entry_id), is_tag, required, is_removal});
    }
  };
  read_entries(root["remove"] ? root["values"] : root.get_required("values"), false);
  read_entries(root["remove"], true);
}

Result<std::shared_ptr<const Tag>> TagRegistry::resolve(const Id& id, const MemberCheck& check_member) const {
  if (!tags_.contains(id)) {
    return add_suggestion(
        suggest_id(id, tags_),
        is_game_tag(id)
            ? fail<"unknown_tag.game_data",
                   "Unknown tag #{0}: no tags are built in, so the game's data must be added as a pack">(id)
            : fail<"unknown_tag", "Unknown tag #{0}">(id));
  }
  auto members = Resolver(tags_, check_member).resolve_members(id);
  if (!members) return fail(members);
  auto tag = std::make_shared<Tag>(Tag{id, std::move(*members)});
  for (const Id& member : tag->members) {
    tag->member_set.insert(member);
    tag->fingerprint = tag->fingerprint.combine(member.get_text());
  }
  return tag;
}

Result<std::shared_ptr<const Tag>> TagRegistry::resolve(const Id& id, const BlockTypes& types) const {
  return resolve(id, [&](const Id& member) { return types.validate({member}); });
}

std::set<Id> TagRegistry::find_reachable_tags(std::vector<Id> roots) const {
  std::set<Id> reached;
  for (std::vector<Id> pending = std::move(roots); !pending.empty();) {
    const auto tag = tags_.find(pending.back());
    pending.pop_back();
    if (tag == tags_.end() || !reached.insert(tag->first).second) continue;
    for (const Entry& entry : tag->second.entries) {
      if (entry.is_tag) pending.push_back(entry.id);
    }
  }
  return reached;
}

}  // namespace millwright
