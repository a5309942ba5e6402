#include "store/store_type.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace millwright {
namespace {

constexpr size_t max_stores_per_block = 64;

void read_capacity(const Field& field, StoreType& type) {
  if (!field.is<Object>()) {
    type.capacity = field.read_integer(0, max_amount).value_or(0);
    return;
  }
  field.expect_fields(make_names("stat"));
  const auto stat = field.get_required("stat").read_string();
  if (stat && stat->empty()) field["stat"].report_expected("the name of a stat");
  type.capacity_stat = stat.value_or("");
}

void read_accepts(const Field& field, StoreType& type, FilterResolver& filters) {
  const auto text = read_filter_text(field);
  if (!text) return;
  type.accepts = filters.resolve(*text);
  if (const auto status = filters.check_tags_exist(*text); !status) {
    field.report_error(status.error());
  } else if (type.accepts->get_members().empty()) {
    field.report_warning(fmt::format("{} has no members, so nothing can enter this store", *text));
  } else if (type.find_admitted_member(*type.accepts) == nullptr) {
    const Id& member = type.accepts->get_first_member();
    field.report_error(fmt::format(
        "'accepts' names nothing of the kind '{}', so nothing can enter this store: {} is of the kind '{}'",
        type.kind, member.get_text(), type.resources->get_kind(member)));
  }
}

std::optional<StoreType> read_store_type(std::string_view name, const Field& section,
                                         const ResourceCatalog& resources, FilterResolver& filters) {
  if (!section.expect_fields(
          make_names("capacity", "role", "kind", "accepts", "slots", "capacity_per_resource", "proxy"))) {
    return std::nullopt;
  }
  StoreType type{.name = std::string(name),
                 .role = section["role"].read_enum<StoreRole>().value_or(StoreRole::both),
                 .kind = read_kind(section["kind"]),
                 .is_proxy = section["proxy"].read_boolean().value_or(false),
                 .resources = &resources};
  read_accepts(section["accepts"], type, filters);
  if (type.is_proxy) {
    for (const char* limit : {"capacity", "slots", "capacity_per_resource"}) {
      if (section[limit])
        section[limit].report_warning(fmt::format("a proxy holds nothing, so '{}' has no effect", limit));
    }
    return type;
  }
  read_capacity(section.get_required("capacity"), type);
  type.slots = section["slots"].read_integer(1, max_amount).value_or(StoreType::unlimited);
  type.capacity_per_resource =
      section["capacity_per_resource"].read_integer(1, max_amount).value_or(StoreType::unlimited);
  if (section["capacity"].is<int64_t>() && *section["capacity"].value().get<int64_t>() == 0)
    section["capacity"].report_warning("'capacity' is 0, so nothing can enter this store");
  return type;
}

}  // namespace

bool is_valid_store_name(std::string_view name) {
  return name.find(':') == std::string_view::npos && Id::parse(name) && !parse_integer(name);
}

const Id* StoreType::find_admitted_member(const ResourceFilter& filter) const {
  const bool is_accepts_smaller = accepts && accepts->get_members().size() < filter.get_members().size();
  for (const Id& member : (is_accepts_smaller ? *accepts : filter).get_members()) {
    if (admits(member) && filter.contains(member)) return &member;
  }
  return nullptr;
}

bool operator==(const StoreType& lhs, const StoreType& rhs) {
  const auto get_fields = [](const StoreType& type) {
    return std::tuple(std::tie(type.name, type.role, type.capacity, type.capacity_stat,
                               type.capacity_per_resource, type.slots, type.kind, type.is_proxy),
                      type.accepts ? std::string_view(type.accepts->get_text()) : std::string_view());
  };
  return get_fields(lhs) == get_fields(rhs);
}

BlockStoreTypes read_store_types(const Field& root, const ResourceCatalog& resources,
                                 FilterResolver& filters) {
  const Field stores = root["stores"];
  if (root["store"]) {
    if (stores) stores.report_stricter_error("a block has 'store' or 'stores', not both");
    const auto type = read_store_type("", root["store"], resources, filters);
    return type ? BlockStoreTypes{*type} : BlockStoreTypes();
  }
  const std::vector<Field::Entry> entries = stores.read_entries();
  if (stores.is<Object>() && (entries.empty() || entries.size() > max_stores_per_block)) {
    stores.report_expected(fmt::format("an object with from 1 to {} named stores", max_stores_per_block));
    return {};
  }
  BlockStoreTypes types;
  for (const auto& [name, key, section] : entries) {
    if (!is_valid_store_name(name))
      key.report_error(fmt::format("'{}' is not a store name: use a-z, 0-9 and '_', and not a number", name));
    auto type = read_store_type(name, section, resources, filters);
    if (!type) continue;
    if (type->is_proxy && entries.size() > 1)
      section["proxy"].report_error("a proxy must be the only store of its block");
    types.push_back(std::move(*type));
  }
  return types;
}

Field get_store_field(const Field& root, const StoreType& type) {
  return type.name.empty() ? root["store"] : root["stores"][type.name];
}

}  // namespace millwright
