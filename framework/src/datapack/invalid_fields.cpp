#include <set>

#include <fmt/core.h>

#include "datapack/loader.hpp"

namespace millwright {
namespace {

/// Removes the fields that have the first error message of a compilation. The other errors may be its
/// consequences, so they are left to the next compilation.
class InvalidFieldRemover {
public:
  InvalidFieldRemover(const Diagnostics& compiled, Diagnostics& warnings)
      : message_(compiled.field_errors.front().second), warnings_(warnings) {
    for (const auto& [value, message] : compiled.field_errors) {
      if (message == message_) invalid_values_.insert(value);
    }
  }

  /// Returns whether any field was removed.
  bool remove_fields(Sources& sources) {
    // The copy keeps the documents alive, so the addresses in invalid_values_ stay unique.
    const Sources original = sources;
    for (const SourceKind kind :
         {SourceKind::block, SourceKind::multiblock, SourceKind::assembly, SourceKind::recipe}) {
      for (const auto& [id, document] : original[kind]) {
        if (document == nullptr) continue;
        Document edited = *document;
        remove_members(*document, document->root, edited.root);
        sources.add(kind, id, std::move(edited));
      }
    }
    return has_removed_field_;
  }

private:
  /// Removes from `copy` the innermost member that contains each invalid value of `original`. Returns false
  /// if the member that contains `original` must be removed.
  bool remove_members(const Document& document, const Value& original, Value& copy) {
    if (invalid_values_.contains(&original)) return false;
    if (const auto* items = original.get<Array>()) {
      for (size_t index = 0; index < items->size(); ++index) {
        if (!remove_members(document, (*items)[index], (*copy.get<Array>())[index])) return false;
      }
    } else if (const auto* object = original.get<Object>()) {
      std::vector<Member>& members = copy.get<Object>()->members;
      auto position = members.begin();
      for (const Member& member : object->members) {
        if (remove_members(document, member.value, position->value)) {
          ++position;
          continue;
        }
        position = members.erase(position);
        has_removed_field_ = true;
        warnings_.report(
            Severity::warning, document, member.key_offset,
            fmt::format("the field '{}' of the saved pack is ignored: {}", member.key, message_));
      }
    }
    return true;
  }

  std::string message_;
  Diagnostics& warnings_;
  std::set<const Value*> invalid_values_;
  bool has_removed_field_ = false;
};

void remove_invalid_fields(Sources& sources, Diagnostics& diagnostics) {
  for (;;) {
    Diagnostics compiled;
    compiled.is_saved_copy = true;
    compile(sources, compiled);
    if (compiled.field_errors.empty() || !InvalidFieldRemover(compiled, diagnostics).remove_fields(sources))
      return;
  }
}

}  // namespace

std::shared_ptr<const Definitions> load_without_invalid_fields(Loader loader, const Packs& saved_packs,
                                                               Diagnostics& diagnostics) {
  diagnostics.is_saved_copy = true;
  if (saved_packs.is_from_earlier_format) loader.sources.emplace_back(remove_invalid_fields);
  return loader.load(saved_packs, diagnostics);
}

}  // namespace millwright
