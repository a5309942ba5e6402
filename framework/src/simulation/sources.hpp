#pragma once

#include <array>
#include <map>
#include <memory>

#include "core/diagnostics.hpp"
#include "millwright/definitions.hpp"

namespace millwright {

template <class T>
using PerSourceKind = EnumArray<SourceKind, T>;

constexpr bool is_tag_kind(SourceKind kind) {
  return kind == SourceKind::tag || kind == SourceKind::item_tag || kind == SourceKind::fluid_tag ||
         kind == SourceKind::function_tag;
}

/// All source documents from packs, scripts and C++, parsed but not yet validated. For a function or script,
/// the document's `text` is its source; for a structure, it is the file's bytes. The id of a language file is
/// its namespace and locale.
class Sources {
public:
  using Documents = std::multimap<Id, std::shared_ptr<const Document>>;

  /// Replaces an earlier document with the same `id`. Tags and languages are merged instead.
  void add(SourceKind kind, const Id& id, std::shared_ptr<const Document> document);
  void add(SourceKind kind, const Id& id, Document document);
  /// Records a file that exists but could not be read, to avoid cascading errors in the definitions that
  /// reference it.
  void add_unreadable(SourceKind kind, const Id& id) { add(kind, id, nullptr); }

  /// Sorted by id, then by insertion order. An unreadable document is null.
  const Documents& operator[](SourceKind kind) const { return documents_[kind]; }
  /// Returns the last document added with `id`, or null.
  const Document* find(SourceKind kind, const Id& id) const;
  /// Fails, with a spelling suggestion, if no document has `id`.
  Result<> require_document(SourceKind kind, const Id& id) const;

  /// The namespaces in which undefined blocks are allowed although some blocks are defined.
  std::vector<std::string> open_namespaces;

  /// Non-document state that a loader step prepared for the simulation, such as loaded scripts.
  struct Attachment {
    virtual ~Attachment() = default;
  };
  std::shared_ptr<Attachment> attachment;

private:
  PerSourceKind<Documents> documents_;
};

}  // namespace millwright
