#pragma once

#include <span>
#include <string_view>

namespace millwright {

/// One file in migrations/. Applying all migrations of a `version` upgrades a save to that format.
struct Migration {
  int version;
  std::string_view sql;
};

/// Returns the migrations in application order.
std::span<const Migration> get_builtin_migrations();

}  // namespace millwright
