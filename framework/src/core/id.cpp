#include "core/id.hpp"

#include <memory>
#include <mutex>

#include "core/containers.hpp"

namespace millwright {
namespace {

bool is_valid_id_component(std::string_view text, bool allow_slashes) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.' ||
           (allow_slashes && c == '/');
  });
}

bool is_valid_id(std::string_view text) {
  const size_t colon = text.find(':');
  return is_valid_id_component(text.substr(0, colon), false) &&
         is_valid_id_component(text.substr(colon + 1), true);
}

/// The names that are in use, by their own text.
template <class Name>
struct NameTable {
  /// It is never destroyed, because static objects may hold ids.
  static NameTable& get_instance() {
    static auto* const table = new NameTable;
    return *table;
  }

  std::mutex mutex;
  HashMap<std::string_view, const Name*> names;
};

}  // namespace

const Id::SharedName* Id::SharedName::intern(std::string text) {
  auto& [mutex, names] = NameTable<SharedName>::get_instance();
  const std::scoped_lock lock(mutex);
  if (const auto entry = names.find(text); entry != names.end()) {
    std::atomic<size_t>& reference_count = entry->second->reference_count;
    for (size_t count = reference_count; count > 0;) {
      if (reference_count.compare_exchange_weak(count, count + 1)) return entry->second;
    }
    // Another thread has released it, and is about to destroy it.
    names.erase(entry);
  }
  auto name = std::make_unique<SharedName>();
  name->hash = std::hash<std::string>{}(text);
  name->text = std::move(text);
  names.emplace(name->text, name.get());
  return name.release();
}

void Id::SharedName::destroy() const noexcept {
  const std::unique_ptr<const SharedName> owner(this);
  auto& [mutex, names] = NameTable<SharedName>::get_instance();
  const std::scoped_lock lock(mutex);
  if (const auto entry = names.find(text); entry != names.end() && entry->second == this) names.erase(entry);
}

Id::Id(std::string text) : name_(text.empty() ? nullptr : SharedName::intern(std::move(text)), false) {}

Result<Id> Id::parse(std::string_view text) {
  if (text.size() > max_length) {
    return fail<"invalid_id.length", "An id has at most {0} characters">(max_length);
  }
  std::string full_text = text.find(':') == std::string_view::npos ? "minecraft:" : "";
  full_text += text;
  if (is_valid_id(full_text)) return Id(std::move(full_text));
  return add_suggestion(
      is_valid_id(to_lowercase(full_text)) ? to_lowercase(text) : "",
      fail<"invalid_id", "'{0}' is not an id: write namespace:name in a-z, 0-9, '_', '-', '.' and '/'">(
          text));
}

}  // namespace millwright
