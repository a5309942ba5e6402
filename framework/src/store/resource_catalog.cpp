#include "store/resource_catalog.hpp"

#include <ranges>

#include "core/id.hpp"
#include "world/block_types.hpp"

namespace millwright {

void ResourceCatalog::add_tags(TagRegistry tags, bool are_fluids) {
  for (const Id& id : tags.list_ids()) {
    tag_ids_.insert(id);
    if (!are_fluids) continue;
    // An invalid tag is reported where it is used.
    const auto tag = tags.resolve(id, BlockTypes());
    if (!tag) continue;
    for (const Id& member : (*tag)->members) resources_[member].kind = fluid_kind;
  }
  fingerprint_ = fingerprint_.combine(tags.get_fingerprint());
  registries_.push_back(std::move(tags));
}

void ResourceCatalog::read_resource(const Id& id, const Field& root) {
  if (!root.expect_fields(make_names("kind", "name", "color"))) return;
  const std::string kind = read_kind(root["kind"]);
  ResourceInfo info{kind.empty() ? std::string(get_kind(id)) : kind,
                    std::string(root["name"].read_string().value_or("")),
                    std::string(root["color"].read_string().value_or(""))};
  resources_.insert_or_assign(id, std::move(info));
  fingerprint_ = fingerprint_.combine(id.get_text()).combine(Hash::from_value(root.value()));
}

Result<std::vector<Id>> ResourceCatalog::resolve_tag(const Id& id) const {
  if (!tag_ids_.contains(id)) {
    const auto tags = tag_ids_ | std::views::transform([](const Id& tag) { return std::pair(tag, true); });
    return add_suggestion(
        suggest_id(id, tags),
        fail<"unknown_tag.resource", "Unknown resource tag #{0}: no pack has it in tags/item or tags/fluid">(
            id));
  }
  std::vector<Id> members;
  for (const TagRegistry& registry : registries_) {
    if (!registry.contains(id)) continue;
    // No namespace of resources is closed, so every id exists.
    const auto tag = registry.resolve(id, BlockTypes());
    if (!tag) return fail(tag);
    members.insert(members.end(), (*tag)->members.begin(), (*tag)->members.end());
  }
  return members;
}

std::string read_kind(const Field& field) {
  const auto text = field.read_string();
  if (!text) return "";
  std::string kind = to_lowercase(trim(*text));
  if (Id::parse(kind)) return kind;
  field.report_expected("one word, such as item, fluid or gas");
  return "";
}

}  // namespace millwright
