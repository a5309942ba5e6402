#include "machine/resource_typo_check.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace millwright {
namespace {

constexpr std::string_view word_separators = "_:/-.";

/// Returns `name` and every single-character deletion of it. Two names that are one edit apart share a
/// variant, so they can be found without comparing every pair.
std::vector<std::string> generate_deletion_variants(const std::string& name) {
  std::vector<std::string> variants(name.size() + 1, name);
  for (size_t index = 0; index < name.size(); ++index) variants[index].erase(index, 1);
  return variants;
}

/// Returns the word of `name` that contains `offset`, or ends there.
std::string_view get_word_at(std::string_view name, size_t offset) {
  const size_t start = offset == 0 ? 0 : name.find_last_of(word_separators, offset - 1) + 1;
  return name.substr(start, name.find_first_of(word_separators, offset) - start);
}

bool has_digit(std::string_view word) {
  return word.find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace

ResourceTypoCheck::ResourceTypoCheck(const ResourceCatalog& resources) {
  for (const auto& [id, info] : resources.get_resources()) resources_[id.get_text()].is_declared = true;
  for (const Id& tag : resources.get_tag_ids()) {
    for (const Id& member : resources.resolve_tag(tag).value_or(std::vector<Id>()))
      resources_[member.get_text()].is_declared = true;
  }
}

void ResourceTypoCheck::add_recipe(const RecipeFile& file) {
  for (const bool is_input : {true, false}) {
    const auto& entries = is_input ? file.recipe.inputs : file.recipe.outputs;
    for (size_t index = 0; index < entries.size(); ++index) {
      if (!entries[index].filter->is_literal()) continue;
      Resource& resource = resources_[entries[index].filter->get_text()];
      if (!resource.first_use)
        resource.first_use = (is_input ? file.input_fields : file.output_fields)[index];
      ++(is_input ? resource.input_count : resource.output_count);
    }
  }
}

/// Real packs have many names that are one edit apart: tiers (`lv`, `hv`), plurals, and chemicals (`ethane`,
/// `methane`, `ethene`). So the edit must be inside a longer word that no other name has.
bool ResourceTypoCheck::is_likely_typo(const std::string& name, const std::string& other,
                                       const StringMap<int>& word_counts) const {
  const auto offset = static_cast<size_t>(std::ranges::mismatch(name, other).in1 - name.begin());
  const std::string_view word = get_word_at(name, offset);
  const std::string_view other_word = get_word_at(other, offset);
  if (name == other || word.size() < 3 || std::max(word.size(), other_word.size()) < 4 || has_digit(word) ||
      has_digit(other_word))
    return false;
  if (word_counts.find(word)->second > 1 || !other_word.starts_with(word.front())) return false;
  if (std::string(word) + 's' == other_word || word == std::string(other_word) + 's') return false;
  if (word.size() != other_word.size() || std::ranges::is_permutation(word, other_word)) return true;
  // One different letter is a typo only if it leaves a product with no use and an input with no source.
  const Resource& resource = resources_.at(name);
  const Resource& candidate = resources_.at(other);
  return resource.input_count > 0 ? candidate.output_count > 0 && candidate.input_count == 0
                                  : candidate.input_count > 0 && candidate.output_count == 0;
}

void ResourceTypoCheck::report_typos() const {
  if (resources_.size() < 2) return;
  StringMap<SmallVector<const std::string*, 1>> names_by_variant;
  StringMap<int> word_counts;
  for (const auto& [name, resource] : resources_) {
    for (std::string& variant : generate_deletion_variants(name))
      names_by_variant[std::move(variant)].push_back(&name);
    for (size_t offset = 0; offset <= name.size(); offset += get_word_at(name, offset).size() + 1)
      ++word_counts[std::string(get_word_at(name, offset))];
  }
  for (const auto& [name, resource] : resources_) {
    if (resource.is_declared || resource.input_count + resource.output_count > 1) continue;
    SpellChecker spelling(name);
    for (const std::string& variant : generate_deletion_variants(name)) {
      for (const std::string* other : names_by_variant.at(variant)) {
        if (is_likely_typo(name, *other, word_counts)) spelling.add_candidate(*other);
      }
    }
    if (spelling.is_probable_typo())
      resource.first_use->report_warning(
          fmt::format("{} is named only here; did you mean '{}'?", name, spelling.get_suggestion()));
  }
}

}  // namespace millwright
