#include "simulation/history/entry_log.hpp"

#include <gtest/gtest.h>

#include "core/text.hpp"

#include "support/memory_rows.hpp"
#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright::history {
namespace {

Box generate_box(Random& random, int max_size) {
  const Pos corner = random.next_pos({{-9000, 0, -9000}, {9000, 20, 9000}});
  return {corner, corner + random.next_pos({{}, {max_size, 20, max_size}})};
}

TEST(EntryLog, LookupsMatchALinearScanAcrossRestarts) {
  struct ModelEntry {
    Box bounds;
    std::string actor;
  };
  Random random(1);
  std::vector<ModelEntry> model;
  MemoryRows rows;
  EntryLog log;
  for (int index = 0; index < select_test_size(3000, 100'000); ++index) {
    model.push_back({generate_box(random, random.next_bool(99) ? 3 : 700), to_text(random.next_int(0, 300))});
    log.append_entry({.time = index, .bounds = model.back().bounds, .actor = model.back().actor});
    if (random.next_bool(10)) {
      log.truncate(log.get_next_id() - 1);
      model.pop_back();
    }
    if (random.next_bool(5)) log.write_changes(rows);
    if (index % 1000 != 999) continue;
    log.write_changes(rows);
    log = EntryLog();
    log.read(rows);
  }
  for (int index = 0; index < 200; ++index) {
    EntryFilter filter{.region =
                           random.choose(model).bounds.expand(random.choose({0, 40, 500, 3000, 20'000}))};
    if (random.next_bool(30)) filter.actor = model[index].actor;
    std::vector<EntryId> expected;
    for (EntryId id = std::ssize(model); id > 0; --id) {
      if (model[id - 1].bounds.overlaps(filter.region) &&
          (!filter.actor || model[id - 1].actor == *filter.actor))
        expected.push_back(id);
    }
    std::vector<EntryId> found;
    log.for_each_entry(filter, [&](EntryId id, const Entry&, bool) {
      found.push_back(id);
      return true;
    });
    ASSERT_EQ(found, expected) << index;
  }
}

/// Lists every field of `entry`.
std::string format_entry(const Entry& entry) {
  const SingleBlockChange block = entry.single_block.value_or(SingleBlockChange());
  return join(std::vector<std::string>{
      to_text(entry.time), to_text(entry.tick), to_text(entry.bounds.min), to_text(entry.bounds.max),
      to_text(entry.changed_block_count), std::string(entry.actor), format_command_text(entry),
      to_text(block.pos), std::string(block.before), std::string(block.after), std::string(entry.dropped),
      std::string(entry.blocks), std::string(entry.records), std::string(entry.structures)});
}

TEST(EntryLog, EntriesKeepEveryFieldAcrossTruncationsAndRestarts) {
  const std::string long_text(300, 'x');
  const std::vector<std::string_view> texts{"", "a", "minecraft:stone", "minecraft:glass", long_text};
  Random random(2);
  std::vector<std::string> expected;
  MemoryRows rows;
  EntryLog log;
  for (int index = 0; index < 1500; ++index) {
    Entry entry{.time = index * 1000,
                .tick = random.next_int(0, 100'000),
                .bounds = generate_box(random, 2),
                .changed_block_count = 1,
                .actor = random.choose(texts)};
    if (random.next_bool(70)) entry.bounds.max = entry.bounds.min;
    const std::string command = "setblock " + to_text(random.choose({entry.bounds.min, entry.bounds.max})) +
                                std::string(random.choose(texts));
    entry.command = split_command_text(command, entry.bounds.min);
    ASSERT_EQ(format_command_text(entry), command);
    if (random.next_bool(70)) {
      entry.single_block = {entry.bounds.max, random.choose(texts), random.choose(texts)};
    } else {
      entry.changed_block_count = random.next_int(0, 500);
      entry.blocks = random.choose(texts);
    }
    for (std::string_view* list : {&entry.dropped, &entry.records, &entry.structures}) {
      if (random.next_bool(10)) *list = random.choose(texts);
    }
    log.append_entry(entry);
    if (random.next_bool(20)) {
      log.truncate(log.get_next_id() - 1);
    } else {
      expected.push_back(format_entry(entry));
    }
    if (random.next_bool(5)) log.write_changes(rows);
    if (index % 400 != 399) continue;
    log.write_changes(rows);
    log = EntryLog();
    log.read(rows);
  }
  for (EntryId id = 1; id <= std::ssize(expected); ++id)
    ASSERT_EQ(format_entry(log.get_entry(id)), expected[id - 1]) << id;
}

TEST(EntryCodec, RepeatedTextsAreReferencesThatMustLieInThePage) {
  const Entry entry{.changed_block_count = 1,
                    .actor = "alice",
                    .command = split_command_text("setblock 0 0 0 stone by=alice", {}),
                    .single_block = SingleBlockChange{{}, "minecraft:air", "minecraft:stone"}};
  EntryEncoder encoder;
  const std::string page(encoder.encode_entry(entry, {}));
  const std::string_view repeated = encoder.encode_entry(entry, {page});
  EXPECT_LT(repeated.size(), page.size() / 2);
  ByteReader reader(repeated);
  EXPECT_EQ(format_entry(decode_entry(reader, {page})), format_entry(entry));
  reader = ByteReader(repeated);
  EXPECT_THROW(decode_entry(reader, {std::string_view(page).substr(0, page.size() - 1)}), CorruptSave);
}

}  // namespace
}  // namespace millwright::history
