#include "world/tag_registry.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/random.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

void add_tag_file(TagRegistry& tags, const std::string& id, const std::string& text) {
  Diagnostics diagnostics;
  const Document document = read_json(id, text, diagnostics).value();
  tags.read(Id(id), Field(document, diagnostics));
  EXPECT_TRUE(diagnostics.get_sorted().empty()) << text;
}

/// Returns the paths of the members, or the error message.
std::string describe_tag(const TagRegistry& tags, const std::string& id) {
  const auto tag = tags.resolve(Id(id), BlockTypes());
  if (!tag) return tag.error().message();
  std::string text;
  for (const Id& member : (*tag)->members) text += member.get_path();
  return text;
}

TEST(TagRegistry, RemovalsApplyInOrderAndOnlyToTheirOwnTag) {
  TagRegistry tags;
  add_tag_file(tags, "t:inner", R"({"values": ["a", "b", "c"], "remove": ["b", "#t:missing"]})");
  add_tag_file(tags, "t:outer", R"({"values": ["b", "#t:inner", "d"]})");
  EXPECT_EQ(describe_tag(tags, "t:inner"), "ac");
  EXPECT_EQ(describe_tag(tags, "t:outer"), "bacd");
  add_tag_file(tags, "t:outer", R"({"remove": ["#t:inner"]})");
  EXPECT_EQ(describe_tag(tags, "t:outer"), "bd");
  add_tag_file(tags, "t:outer", R"({"values": ["a"]})");
  EXPECT_EQ(describe_tag(tags, "t:outer"), "bda");
}

/// Adds random files for the tag `index`, which may name the earlier tags. Returns its expected members.
std::string add_random_tag(TagRegistry& tags, const std::vector<std::string>& earlier_members,
                           Random& random) {
  std::string members;
  for (int file_index = 0; file_index < 3; ++file_index) {
    const bool replace = random.next_bool(10);
    if (replace) members.clear();
    std::array<std::string, 2> lists;
    for (const bool is_removal : {false, true}) {
      while (random.next_bool(is_removal ? 25 : 65)) {
        const bool is_tag = !earlier_members.empty() && random.next_bool(50);
        const int index = random.next_int(0, is_tag ? static_cast<int>(earlier_members.size()) - 1 : 5);
        const std::string blocks = is_tag ? earlier_members[index] : std::string(1, "abcdef"[index]);
        lists.at(is_removal ? 1 : 0) +=
            is_tag ? fmt::format(R"("#t:{}",)", index) : fmt::format(R"("{}",)", blocks);
        for (const char block : blocks) {
          if (is_removal) std::erase(members, block);
          if (!is_removal && members.find(block) == std::string::npos) members += block;
        }
      }
    }
    add_tag_file(
        tags, fmt::format("t:{}", earlier_members.size()),
        fmt::format(R"({{"replace": {}, "values": [{}], "remove": [{}]}})", replace, lists[0], lists[1]));
  }
  return members;
}

TEST(TagRegistry, RandomTagsAgreeWithEagerEvaluation) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    TagRegistry tags;
    std::vector<std::string> members;
    while (members.size() < 6) {
      const std::string id = fmt::format("t:{}", members.size());
      members.push_back(add_random_tag(tags, members, random));
      ASSERT_EQ(describe_tag(tags, id), members.back()) << round;
    }
  }
}

TEST(TagRegistry, AMissingTagOfTheGameAsksForItsData) {
  TagRegistry tags;
  add_tag_file(tags, "t:ores", R"({"values": ["#c:ores"]})");
  EXPECT_THAT(describe_tag(tags, "minecraft:logs"), HasSubstr("the game's data must be added as a pack"));
  EXPECT_THAT(describe_tag(tags, "t:ores"), HasSubstr("the game's data must be added as a pack"));
  EXPECT_EQ(describe_tag(tags, "t:logs"), "Unknown tag #t:logs");
}

TEST(TagRegistry, ACycleThroughARemovalIsAnError) {
  TagRegistry tags;
  add_tag_file(tags, "t:a", R"({"values": ["a"], "remove": ["#t:b"]})");
  add_tag_file(tags, "t:b", R"({"values": ["#t:a"]})");
  EXPECT_THAT(describe_tag(tags, "t:a"), HasSubstr("cycle"));
}

}  // namespace
}  // namespace millwright
