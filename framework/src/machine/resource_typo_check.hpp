#pragma once

#include "machine/recipe_reader.hpp"

namespace millwright {

/// Warns about a resource id that only one recipe names, and that looks like a typing error for another.
class ResourceTypoCheck {
public:
  /// A resource that has a file, or is in a tag, is spelled as intended.
  explicit ResourceTypoCheck(const ResourceCatalog& resources);

  /// The document of `file` must outlive this object.
  void add_recipe(const RecipeFile& file);
  void report_typos() const;

private:
  struct Resource {
    std::optional<Field> first_use;
    int input_count = 0;
    int output_count = 0;
    bool is_declared = false;
  };

  bool is_likely_typo(const std::string& name, const std::string& other,
                      const StringMap<int>& word_counts) const;

  std::map<std::string, Resource> resources_;
};

}  // namespace millwright
