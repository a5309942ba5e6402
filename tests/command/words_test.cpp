#include "command/words.hpp"

#include <gtest/gtest.h>

#include "support/random.hpp"

namespace millwright {
namespace {

struct TypedWord {
  std::string typed;
  std::string expected;
};

TypedWord make_random_word(Random& random) {
  const std::string prefix(random.next_int(0, 18), random.choose({'a', '#', 'Z', '~'}));
  const TypedWord ending = random.choose<TypedWord>({{"b", "b"},
                                                     {"!", "!"},
                                                     {"\u00e9", "\u00e9"},
                                                     {"s[a=1, b=2]", "s[a=1, b=2]"},
                                                     {R"(k="x \" y")", R"(k=x " y)"}});
  return {prefix + ending.typed, prefix + ending.expected};
}

TEST(Words, AreSplitTheSameAtEveryLengthAndOffset) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string line = random.choose({"", "/", "/ "});
    std::vector<std::string> expected_words;
    std::vector<size_t> offsets;
    for (int count = random.next_int(1, 6); count > 0; --count) {
      const TypedWord word = make_random_word(random);
      offsets.push_back(line.size());
      expected_words.push_back(word.expected);
      line += word.typed + (count > 1 ? random.choose({" ", "\t", "  "}) : "");
    }
    auto words = Words::parse(line);
    ASSERT_TRUE(words) << line;
    ASSERT_EQ(std::vector<std::string>(words->get_all().begin(), words->get_all().end()), expected_words)
        << line;
    for (size_t index = 0; index < offsets.size(); ++index)
      ASSERT_EQ(words->get_remaining_text(index), line.substr(offsets[index])) << line;
  }
}

}  // namespace
}  // namespace millwright
