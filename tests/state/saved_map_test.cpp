#include "state/saved_map.hpp"

#include <gtest/gtest.h>

#include "support/memory_rows.hpp"
#include "support/random.hpp"

namespace millwright {
namespace {

constexpr Table notes_table{"notes", "id", "text", TableUpdate::at_checkpoint, false};
using Notes = SavedMap<int64_t, std::string>;

void write_note(RowWriter& writer, const int64_t& id, const std::string& text) {
  writer.put(notes_table, Row::from_values(id, text));
}

/// Applies random changes to `notes` and `model`, with nested transactions of which half are rolled back.
void change_notes(ChangeSet& changes, Notes& notes, Notes::Map& model, Random& random, int depth) {
  for (int count = random.next_int(0, 5); count > 0; --count) {
    const int64_t id = random.next_int(0, 9);
    if (depth < 3 && random.next_bool(30)) {
      const Notes::Map before = model;
      changes.begin_transaction();
      change_notes(changes, notes, model, random, depth + 1);
      if (random.next_bool(50)) {
        changes.restore_simple_values();
        model = before;
      }
      changes.end_transaction();
    } else if (random.next_bool(60)) {
      notes.put(id, model[id] = std::to_string(random.next_int(0, 3)));
    } else {
      notes.erase(id);
      model.erase(id);
    }
    ASSERT_EQ(notes.get_all(), model);
  }
}

TEST(SavedMap, MatchesAPlainMapThroughRollbacksAndCommitsAndStaysOutOfTheDigest) {
  SystemSave save;
  Notes notes(save.get_changes(), write_note);
  const auto write_all = [&](RowWriter& writer) { notes.write_all(writer); };
  save.get_changes().start_saving(write_all, {});
  Notes::Map model;
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    change_notes(save.get_changes(), notes, model, random, 0);
    save.commit();
    Notes::Map saved;
    save.rows.for_each_row(notes_table, [&](RowCursor& row) {
      const int64_t id = row.read_integer();
      saved[id] = row.read_text();
    });
    ASSERT_EQ(saved, model);
    ASSERT_EQ(save.get_changes().get_hash(write_all), Hash());
  }
}

}  // namespace
}  // namespace millwright
