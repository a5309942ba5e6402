#include <set>

#include <gmock/gmock.h>

#include "datapack/layout.hpp"
#include "datapack/pack.hpp"

#include "support/nbt_bytes.hpp"
#include "support/simulation_fixture.hpp"
#include "support/temp_directory.hpp"

namespace millwright {
namespace {

using Names = std::set<std::string>;

Value load_schema(std::string_view name) {
  return parse_json(read_file(SOURCE_DIR "/schemas/" + std::string(name) + ".json")).value.value();
}

Names collect_names(const Value* value) {
  Names result;
  if (value == nullptr) return result;
  if (const auto* object = value->get<Object>()) {
    for (const Member& member : object->members) result.insert(member.key);
    return result;
  }
  for (const Value& item : value->get<Array>() != nullptr ? *value->get<Array>() : Array{*value})
    result.insert(get_field(item, ""));
  return result;
}

bool has_type(const Value& value, const Value& rule) {
  const Names types = collect_names(rule.find("type"));
  return types.contains(value.get<Object>() != nullptr        ? "object"
                        : value.get<Array>() != nullptr       ? "array"
                        : value.get<std::string>() != nullptr ? "string"
                        : value.get<bool>() != nullptr        ? "boolean"
                                                              : "number") ||
         (types.contains("integer") && value.get<int64_t>() != nullptr);
}

/// Visits each node of `value` with its schema rule, and fails the test if a node has no rule.
void visit_with_schema(Value& value, const Value& declared_rule, const Value& schema,
                       const std::function<void(Value&, const Value&)>& visit) {
  if (declared_rule.find("$ref") != nullptr) {
    return visit_with_schema(
        value, *schema.find("definitions")->find(split(get_field(declared_rule, "$ref"), '/').back()), schema,
        visit);
  }
  const Value* rule = &declared_rule;
  if (const Value* alternatives = declared_rule.find("anyOf")) {
    for (const Value& alternative : *alternatives->get<Array>())
      rule = has_type(value, alternative) ? &alternative : rule;
  }
  ASSERT_TRUE(has_type(value, *rule)) << to_json(value);
  if (rule->find("enum") != nullptr) {
    EXPECT_THAT(collect_names(rule->find("enum")), testing::Contains(get_field(value, "")));
  }
  visit(value, *rule);
  if (auto* items = value.get<Array>()) {
    for (Value& item : *items) visit_with_schema(item, *rule->find("items"), schema, visit);
  }
  if (value.get<Object>() == nullptr) return;
  for (Member& member : value.get<Object>()->members) {
    if (is_comment_key(member.key)) continue;
    const Value* member_rule =
        rule->find("properties") != nullptr ? rule->find("properties")->find(member.key) : nullptr;
    member_rule = member_rule != nullptr ? member_rule : rule->find("additionalProperties");
    ASSERT_TRUE(member_rule != nullptr && member_rule->get<Object>() != nullptr)
        << "no rule for " << member.key;
    visit_with_schema(member.value, *member_rule, schema, visit);
  }
}

/// Mutates one node of an example at a time, and compares the loader's diagnostics with the schema.
class SchemaMutationTester {
public:
  SchemaMutationTester(SourceKind kind, Value example) : kind_(kind), example_(std::move(example)) {
    scene_.define(SourceKind::function, "example:hook", "say hello");
    scene_.define(SourceKind::tag, "example:bricks", R"({"values": ["bricks"]})");
    scene_.define(SourceKind::block, "parts:unit", R"({"store": {"capacity": 9}, "power": {"nodes": [
                                                  {"type": "producer"}, {"type": "consumer"}]}})");
    scene_.define(SourceKind::multiblock, "example:unit",
                  R"({"layers": ["U"], "keys": {"U": "parts:unit"}, "stats": {"power": 1, "draw": 1}})");
    scene_.define(SourceKind::assembly, "example:pair",
                  R"({"roles": {"unit": {"definition": "example:unit", "min": 2}}})");
    scene_.define(SourceKind::structure, "example:tower", nbt_bytes::encode_schematic(3));
    // The errors of a tag are warnings unless a definition uses it.
    if (kind == SourceKind::tag)
      scene_.define(SourceKind::multiblock, "example:user",
                    R"({"layers": ["T"], "keys": {"T": "#probe:it"}})");
  }

  /// For each rule, adds the field names that the loader accepts to `fields`, and those present in the
  /// example to `used`.
  void run(const Value& schema, std::map<const Value*, Names>& fields, std::map<const Value*, Names>& used) {
    EXPECT_THAT(collect_diagnostics(), testing::Not(testing::HasSubstr("error"))) << to_json(example_);
    visit_with_schema(example_, schema, schema, [&](Value& node, const Value& rule) {
      if (rule.find("properties") != nullptr) {
        fields[&rule].merge(parse_choices(
            check_with_replacement(node, Object(*node.get<Object>()).with("qqqqqq", 1)), "qqqqqq"));
        used[&rule].merge(collect_names(&node));
      }
      for (const std::string& name : collect_names(rule.find("required"))) {
        Object reduced = *node.get<Object>();
        std::erase_if(reduced.members, [&](const Member& member) { return member.key == name; });
        EXPECT_THAT(check_with_replacement(node, reduced), testing::HasSubstr("error"))
            << name << " is not required";
      }
      if (rule.find("enum") != nullptr) {
        Names listed;
        for (const std::string& enum_value : collect_names(rule.find("enum")))
          listed.insert(enum_value.substr(enum_value.find(':') + 1));
        EXPECT_EQ(parse_choices(check_with_replacement(node, "qqqqqq"), "qqqqqq"), listed);
      }
      for (const auto& [bound, offset] : {std::pair{"minimum", -1}, {"maximum", 1}}) {
        if (rule.find(bound) == nullptr) continue;
        EXPECT_THAT(check_with_replacement(node, *rule.find(bound)->get<int64_t>() + offset),
                    testing::HasSubstr("error"))
            << to_json(rule);
      }
    });
  }

private:
  std::string collect_diagnostics() {
    return scene_.define(kind_, "probe:it", to_json(example_)).check_definitions();
  }

  std::string check_with_replacement(Value& node, Value replacement) {
    std::swap(node, replacement);
    std::string output = collect_diagnostics();
    std::swap(node, replacement);
    return output;
  }

  /// Returns the list that follows "one of" in the diagnostic that mentions `token`.
  static Names parse_choices(std::string_view diagnostics, std::string_view token) {
    Names result;
    for (std::string_view line : split(diagnostics, '\n')) {
      const size_t start = line.find("one of ");
      if (!line.starts_with("probe:it") || start == std::string::npos ||
          line.find(token) == std::string::npos)
        continue;
      line.remove_prefix(start + std::strlen("one of "));
      for (const std::string_view choice : split(line.substr(0, line.find(", not '")), ','))
        result.emplace(trim(choice));
    }
    return result;
  }

  SourceKind kind_;
  Value example_;
  SimulationFixture scene_;
};

TEST(Schemas, MatchTheFieldsEnumsAndBoundsOfTheLoader) {
  for (const SourceKind kind :
       {SourceKind::block, SourceKind::tag, SourceKind::multiblock, SourceKind::assembly, SourceKind::recipe,
        SourceKind::resource, SourceKind::language}) {
    SCOPED_TRACE(get_enum_name(kind));
    const Value schema = load_schema(get_enum_name(kind));
    std::map<const Value*, Names> fields;
    std::map<const Value*, Names> used;
    for (const Value& example : *schema.find("examples")->get<Array>())
      SchemaMutationTester(kind, example).run(schema, fields, used);
    for (const auto& [rule, known] : fields) {
      EXPECT_EQ(collect_names(rule->find("properties")), known);
      EXPECT_EQ(used[rule], known) << "the schema's examples must use every field";
    }
  }
}

TEST(Schemas, AcceptTheDemoAndTheStarterPack) {
  Diagnostics diagnostics;
  const std::vector<std::string> search_paths{SOURCE_DIR "/datapacks", SOURCE_DIR "/tools/cli/starter"};
  size_t checked_count = 0;
  const Packs packs = read_packs(search_paths, {}, diagnostics);
  for (const Pack& pack : packs.all) {
    for (const auto& [path, text] : pack.files) {
      if (!path.ends_with(".json")) continue;
      SCOPED_TRACE(path);
      const SourceKind kind = classify_path(path)->kind;
      const Value schema = load_schema(is_tag_kind(kind) ? "tag" : get_enum_name(kind));
      Value file = parse_json(text).value.value();
      visit_with_schema(file, schema, schema, [&](Value&, const Value&) { ++checked_count; });
    }
  }
  EXPECT_GT(checked_count, 100);
}

}  // namespace
}  // namespace millwright
