#include "simulation/sources.hpp"

namespace millwright {

void Sources::add(SourceKind kind, const Id& id, std::shared_ptr<const Document> document) {
  if (!is_tag_kind(kind) && kind != SourceKind::language) documents_[kind].erase(id);
  documents_[kind].emplace(id, std::move(document));
}

void Sources::add(SourceKind kind, const Id& id, Document document) {
  add(kind, id, std::make_shared<const Document>(std::move(document)));
}

const Document* Sources::find(SourceKind kind, const Id& id) const {
  const auto [first, end] = documents_[kind].equal_range(id);
  return first == end ? nullptr : std::prev(end)->second.get();
}

Result<> Sources::require_document(SourceKind kind, const Id& id) const {
  if (documents_[kind].contains(id)) return {};
  return add_suggestion(suggest_id(id, documents_[kind]),
                        fail<"unknown_definition", "Unknown {0} {1}">(kind, id));
}

}  // namespace millwright
