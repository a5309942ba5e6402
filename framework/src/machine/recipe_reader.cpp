#include "machine/recipe_reader.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "store/store_type.hpp"

namespace millwright {
namespace {

std::optional<RecipePower> read_power(const Field& root) {
  const auto read_field = [&](std::string_view name, PowerUse use) {
    const auto watts = read_watts(root[name]);
    return watts && (watts->stat || watts->fixed > 0) ? std::optional(RecipePower{use, *watts})
                                                      : std::nullopt;
  };
  const auto consumed = read_field("watts", PowerUse::consumer);
  const auto generated = read_field("generates", PowerUse::producer);
  if (consumed && generated) root["generates"].report_error("a recipe has 'watts' or 'generates', not both");
  return generated ? generated : consumed;
}

/// Whether `name` contains a term that other recipe formats use for resources or power.
bool is_resource_or_power_name(std::string_view name) {
  const std::string lowercase = to_lowercase(name);
  return contains(make_names("in", "out", "eu", "eut", "fe", "rf"), lowercase) ||
         std::ranges::any_of(
             make_names("input", "output", "ingredient", "result", "consum", "produc", "generat", "fuel",
                        "cost", "energy", "power", "watt", "joule"),
             [&](std::string_view term) { return lowercase.find(term) != std::string::npos; });
}

/// Whether `value` contains a namespaced id, or an object with a number as `inputs` is.
bool contains_resources(const Value& value) {
  if (const auto* text = value.get<std::string>())
    return text->find(':') != std::string::npos && Id::parse(*text);
  if (const auto* items = value.get<Array>()) return std::ranges::any_of(*items, contains_resources);
  const auto* object = value.get<Object>();
  return object != nullptr && std::ranges::any_of(object->members, [](const Member& member) {
           return member.value.get<int64_t>() != nullptr || contains_resources(member.value);
         });
}

/// Whether an unknown field could be `inputs`, `outputs`, `watts` or `generates` under another name.
bool could_define_resources_or_power(const Field::Entry& field) {
  if (contains(make_names("type", "category", "group", "tags", "icon", "sound"), field.name)) return false;
  return is_resource_or_power_name(field.name) || contains_resources(field.value.value());
}

/// Stricter than Field::expect_fields, because ignoring `item_inputs` would create outputs from nothing.
/// Returns whether it found no such field.
bool check_field_names(const Field& root) {
  constexpr auto known = make_names("machine", "ticks", "watts", "generates", "inputs", "catalysts",
                                    "outputs", "priority", "requires", "required");
  std::vector<std::string_view> checked(known.begin(), known.end());
  for (const Field::Entry& field : root.is<Object>() ? root.read_entries() : std::vector<Field::Entry>()) {
    if (contains(known, field.name) || field.name.starts_with('_') || !field.value) continue;
    if (!could_define_resources_or_power(field) || check_spelling(field.name, known).is_probable_typo())
      continue;
    field.key.report_stricter_error(
        fmt::format("unknown field '{}'; start its name with _ if it is a remark, or use one of {}",
                    field.name, join(known)));
    checked.push_back(field.name);
  }
  root.expect_fields(checked);
  return checked.size() == known.size();
}

StoreBinding read_binding(const Field& field) {
  if (!field.is<std::string>()) {
    const auto index = field.read_integer(0, INT32_MAX);
    return {"", index ? std::optional<size_t>(*index) : std::nullopt};
  }
  const std::string_view name = *field.read_string();
  if (!is_valid_store_name(name)) field.report_expected("the name of a store, or a number without quotes");
  return {std::string(name)};
}

std::optional<Decimal> read_chance(const Field& field) {
  const auto chance = field.read_decimal();
  if (chance && (*chance < Decimal(0) || *chance > Decimal(1)))
    field.report_expected("a fraction from 0 to 1, such as 0.25 for 25%");
  return chance != Decimal(1) ? chance : std::nullopt;
}

std::vector<StatRequirement> read_requirements(const Field& field) {
  std::vector<StatRequirement> requirements;
  for (const auto& [name, key, bounds] : field.read_entries()) {
    if (!bounds.expect_fields(make_names("min", "max"))) continue;
    StatRequirement requirement{std::string(name), bounds["min"].read_decimal(),
                                bounds["max"].read_decimal()};
    if (!bounds["min"] && !bounds["max"]) bounds.report_expected("an object with 'min', 'max' or both");
    if (requirement.min && !requirement.is_met_by(*requirement.min))
      bounds["max"].report_expected("at least 'min'");
    requirements.push_back(std::move(requirement));
  }
  std::ranges::sort(requirements, {}, &StatRequirement::stat);
  return requirements;
}

std::vector<std::pair<Id, Field>> read_machines(const Field& field) {
  std::vector<std::pair<Id, Field>> machines;
  const std::vector<Field> items = field.is<Array>() ? field.read_items() : std::vector{field};
  if (items.empty()) field.report_expected("an id, or a list of at least one");
  HashSet<Id> seen_ids;
  for (const Field& item : items) {
    if (const auto id = item.read_id(); id && seen_ids.insert(*id).second) machines.emplace_back(*id, item);
  }
  return machines;
}

/// Reads the `inputs`, `catalysts` and `outputs` of one recipe.
class EntryReader {
public:
  /// `filters` is null for the terms of a saved job.
  EntryReader(RecipeFile& file, FilterResolver* filters)
      : file_(file), filters_(filters), is_required_(file.root["required"].read_boolean().value_or(true)) {}

  void read_entries(std::string_view name) {
    const Field field = file_.root[name];
    list_name_ = name;
    total_count_ = 0;
    if (field.is<Array>()) {
      for (const Field& item : field.read_items()) read_list_item(item);
    } else {
      read_counts(field);
    }
    if (total_count_ > max_amount) field.report_expected(fmt::format("at most {} in total", max_amount));
  }

  /// Whether an optional recipe names a tag that is missing or empty.
  bool lacks_tag = false;

private:
  void read_counts(const Field& field) {
    std::map<std::string, Field::Entry> entries;
    for (const Field::Entry& entry : field.read_entries()) {
      const auto text = entry.key.unwrap_or_report(normalize_filter(entry.name));
      if (text && !entries.emplace(*text, entry).second)
        entry.key.report_error(fmt::format("duplicate resource {}", *text));
    }
    for (const auto& [text, entry] : entries) {
      if (const auto count = entry.value.read_integer(1, max_amount))
        add_entry({.count = *count}, text, entry.key);
    }
  }

  void read_list_item(const Field& item) {
    if (item.is<std::string>()) {
      if (const auto text = read_filter_text(item)) add_entry({}, *text, item);
      return;
    }
    if (!check_entry_fields(item)) return;
    RecipeEntry entry{
        .count = item["count"].read_integer(1, max_amount).value_or(1),
        .use = item["per_tick"].read_boolean().value_or(false) ? EntryUse::per_tick : EntryUse::once,
        .chance = read_chance(item["chance"]),
        .store = read_binding(item["store"])};
    if (list_name_ == "catalysts" && (entry.chance || entry.use == EntryUse::per_tick)) {
      item[entry.chance ? "chance" : "per_tick"].report_error(
          "a catalyst is never consumed; list this under 'inputs'");
    } else if (entry.chance && entry.use == EntryUse::per_tick) {
      item["chance"].report_error("an entry has 'chance' or 'per_tick', not both");
    } else if (list_name_ == "outputs" && entry.chance == Decimal(0)) {
      item["chance"].report_warning("'chance' is 0, so this is never produced");
    }
    const Field resource = item.get_required("resource");
    if (const auto text = read_filter_text(resource)) add_entry(std::move(entry), *text, resource, &item);
  }

  /// Any unknown field is an error, because ignoring one such as `amount` would change the result.
  bool check_entry_fields(const Field& item) const {
    constexpr auto known = make_names("resource", "count", "chance", "per_tick", "store");
    if (!item.is<Object>()) {
      item.report_expected("a resource, or an object with 'resource' and 'count'");
      return false;
    }
    bool is_valid = true;
    for (const auto& [name, key, value] : item.read_entries()) {
      if (contains(known, name) || (filters_ == nullptr && name == "members")) continue;
      key.report_error(fmt::format("unknown field '{}'; use one of {}", name, join(known)),
                       check_spelling(name, known).get_suggestion());
      is_valid = false;
    }
    return is_valid;
  }

  static FilterPtr read_saved_members(const std::string& text, const Field* item) {
    std::vector<Id> members;
    if (text.find_first_of("#,") == std::string::npos) members.emplace_back(text);
    for (const Field& member : item != nullptr ? (*item)["members"].read_items() : std::vector<Field>())
      members.push_back(member.read_id().value_or(Id()));
    return std::make_shared<const ResourceFilter>(text, std::move(members));
  }

  /// Returns null if a tag is missing or empty.
  FilterPtr resolve_filter(const std::string& text, const Field& location) {
    const auto status = filters_->check_tags_have_members(text);
    if (status)
      return filters_->resolve(
          list_name_ == "outputs" ? filters_->resolve(text)->get_first_member().get_text() : text);
    if (is_required_) location.report_error(status.error());
    lacks_tag = true;
    return nullptr;
  }

  void add_entry(RecipeEntry entry, const std::string& text, const Field& location,
                 const Field* item = nullptr) {
    entry.filter = filters_ != nullptr ? resolve_filter(text, location) : read_saved_members(text, item);
    if (!entry.filter) return;
    if (list_name_ == "catalysts") entry.use = EntryUse::catalyst;
    total_count_ = std::min(total_count_ + entry.count, max_amount + 1);
    const bool is_output = list_name_ == "outputs";
    if (is_output && !entry.filter->is_literal()) location.report_expected("one resource");
    (is_output ? file_.recipe.outputs : file_.recipe.inputs).push_back(std::move(entry));
    (is_output ? file_.output_fields : file_.input_fields).push_back(location);
  }

  RecipeFile& file_;
  FilterResolver* filters_;
  bool is_required_;
  std::string_view list_name_;
  int64_t total_count_ = 0;
};

RecipeFile read_recipe_file(const Id& id, const Field& root, FilterResolver* filters) {
  const bool has_known_fields = check_field_names(root);
  RecipeFile file{root,
                  {.id = id,
                   .priority = root["priority"].read_integer(INT32_MIN, INT32_MAX).value_or(0),
                   .ticks = root.get_required("ticks").read_integer(1, Recipe::max_ticks).value_or(1),
                   .requirements = read_requirements(root["requires"]),
                   .power = read_power(root)},
                  read_machines(root.get_required("machine"))};
  EntryReader entries(file, filters);
  for (const char* name : {"inputs", "catalysts", "outputs"}) entries.read_entries(name);
  const Recipe& recipe = file.recipe;
  if (recipe.is_generator() && Int128{recipe.power->watts.fixed} * recipe.ticks > max_energy)
    root["generates"].report_error("one job can generate at most 100 TJ; lower 'generates' or 'ticks'");
  // In a saved pack an unknown field is only a warning, but the recipe must not run.
  if (!has_known_fields || entries.lacks_tag) file.machines.clear();
  return file;
}

}  // namespace

RecipePtr RecipeFile::create_recipe(const Id& machine) const {
  auto created = std::make_shared<Recipe>(recipe);
  created->machine = machine;
  created->update_derived_fields();
  return created;
}

RecipeFile read_recipe(const Id& id, const Field& root, FilterResolver& filters) {
  return read_recipe_file(id, root, &filters);
}

RecipePtr read_job_terms(const Id& id, std::string_view text) {
  Diagnostics diagnostics;
  const auto document = read_json("", text, diagnostics);
  if (!document) return nullptr;
  const RecipeFile file = read_recipe_file(id, Field(*document, diagnostics), nullptr);
  return diagnostics.get_error_count() == 0 && file.machines.size() == 1
             ? file.create_recipe(file.machines.front().first)
             : nullptr;
}

}  // namespace millwright
