#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/migrations.hpp"
#include "storage/sql_statement.hpp"

// The table `checksums` as a whole. SqlRows keeps it current from commit to commit.

namespace millwright {

/// The first save format that has checksums, commit numbers and a redo log.
inline constexpr int first_checksummed_format = 2;

/// Computes the checksums of the tables and views that `migrations` create, and adds their triggers.
void create_checksums(SQLite::Database& save, std::span<const Migration> migrations);
/// Removes the triggers, which a migration must not carry over to a renamed table.
void drop_checksum_triggers(SQLite::Database& save);

/// Includes views.
std::vector<std::string> list_checksummed_tables(SQLite::Database& save);
/// Throws CorruptSave if the schema of the table `name` does not match its checksum, or if its rows do not
/// and it is not marked as edited.
void verify_checksums(SQLite::Database& save, const std::string& name);
/// Returns the names of the tables that another program has edited.
std::vector<std::string> find_edited_tables(SQLite::Database& save);
/// Accepts the present rows of those tables.
void recompute_edited_checksums(SQLite::Database& save);

/// Returns the number of the last commit in `save`.
int64_t read_commit_number(SQLite::Database& save);

}  // namespace millwright
