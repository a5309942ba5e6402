#include <fmt/core.h>
#include <lua.hpp>

#include "script/script_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Sandbox, ExposesNoHostAccess) {
  for (const std::string name : {"io", "os", "debug", "package", "require", "dofile", "loadfile", "load",
                                 "collectgarbage", "warn", "string.dump", "('').dump"}) {
    EXPECT_EQ(evaluate_lua("return type(" + name + ")"), "nil") << name;
  }
  EXPECT_THAT(ScriptFixture().define_script("\x1bLuaT").check_definitions(),
              HasSubstr("attempt to load a binary chunk"));
  EXPECT_THAT(evaluate_lua("return millwright.run('tick step')"), HasSubstr("permission_denied"));
}

TEST(Sandbox, ExposesNoMemoryAddresses) {
  EXPECT_EQ(
      evaluate_lua(
          "return tostring({}) .. tostring(print) .. ('%s %5s %%p'):format(coroutine.create(print), {})"),
      "tablefunctionthread table %p");
  EXPECT_EQ(evaluate_lua("return tostring(setmetatable({}, {__tostring = function() return 'own' end}))"),
            "own");
  EXPECT_THAT(evaluate_lua("return ('%-20p'):format('text')"), HasSubstr("'%p' is not available"));
  EXPECT_THAT(evaluate_lua("error({})"), HasSubstr("error() was given a table"));
}

TEST(Sandbox, IteratesKeysInDeterministicOrder) {
  const std::string table = R"(
    local first, second, third = {}, function() end, {}
    local t = {[third] = 11, [second] = 10, [first] = 9, [true] = 8, [false] = 7, b = 6, a = 5, [10] = 4,
               [2.5] = 3, [1] = 2, [-1] = 1}
    local seen = {})";
  for (const std::string keys : {"pairs(t)", "next, t"}) {
    EXPECT_EQ(evaluate_lua(fmt::format("{} for k, v in {} do seen[#seen + 1] = v; t[k] = nil end return seen",
                                       table, keys)),
              "[1,2,3,4,5,6,7,8,9,10,11]");
  }
  EXPECT_EQ(
      evaluate_lua(
          "local t, s = {a = 1, b = 2, c = 3}, '' for k in pairs(t) do s = s .. k; t.b = nil end return s"),
      "ac");
}

TEST(Sandbox, SortsStably) {
  EXPECT_EQ(evaluate_lua(R"(
    local list = {}
    for i = 1, 1001 do list[i] = {rank = math.random(5), index = i} end
    table.sort(list, function(a, b) return a.rank < b.rank end)
    for i = 2, #list do
      local a, b = list[i - 1], list[i]
      if a.rank > b.rank or a.rank == b.rank and a.index >= b.index then return i end
    end
    return #list .. ' in order')"),
            "1001 in order");
}

/// Returns the result of the function body `body` under the standard Lua library.
std::string evaluate_in_reference_lua(const std::string& body) {
  const std::unique_ptr<lua_State, void (*)(lua_State*)> lua(luaL_newstate(), lua_close);
  luaL_openlibs(lua.get());
  EXPECT_EQ(luaL_dostring(lua.get(), body.c_str()), 0) << lua_tostring(lua.get(), -1);
  return {lua_tostring(lua.get(), -1), lua_rawlen(lua.get(), -1)};
}

// Records every case in one string. Both implementations use the same pseudorandom generator.
constexpr const char* recorder_prelude = R"(
  local out = {}
  local function random_index(n) seed = (seed * 1103515245 + 12345) % 2147483648 return seed // 65536 % n + 1 end
  local function record(case, ok, ...)
    local line = {case, tostring(ok)}
    for i = 1, ok and select('#', ...) or 0 do line[#line + 1] = tostring((select(i, ...))) end
    out[#out + 1] = table.concat(line, ' ')
  end
)";

void expect_matches_reference_lua(const std::string& cases, int seed_count) {
  for (int seed = 1; seed <= seed_count; ++seed) {
    const std::string body =
        "local seed = " + to_text(seed) + recorder_prelude + cases + " return table.concat(out, '\\n')";
    const std::string actual = evaluate_lua(body);
    const std::string expected = evaluate_in_reference_lua(body);
    const size_t mismatch_offset = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    const size_t line_start = actual.substr(0, mismatch_offset).rfind('\n') + 1;
    ASSERT_EQ(actual.substr(line_start, mismatch_offset - line_start + 40),
              expected.substr(line_start, mismatch_offset - line_start + 40));
  }
}

TEST(Sandbox, PatternMatchingEqualsReferenceLua) {
  expect_matches_reference_lua(R"lua(
    local function random_text(parts, max_count)
      local s = '' for _ = 2, random_index(max_count) do s = s .. parts[random_index(#parts)] end return s
    end
    local items = {'a', 'b', '.', '%a', '%D', '%s', '%p', '[ab]', '[^a]', '[a-c1]', '[]-]', '[%d-]', '[a-]', '*', '+', '-', '?', '(',
                   ')', '()', '(.)', '(a*)', '(.-)', '^', '$', '%1', '%2', '%b()', '%baa', '%f[%w]', '%f[^a]', '%', '[', ']', '%(', '%z', '\0'}
    local function collect_matches(s, p, init) local found = '' for a, b in s:gmatch(p, init) do found = found .. a .. '|' .. tostring(b) end return found end
    local replacements = {'<%0>', '%1%%', '%2', '', '%', {a = 'X', b = false}, function(a, b) return b or a == 'a' and 7 end}
    for _ = 1, 2000 do
      local s, p, init = random_text({'a', 'a', 'b', 'c', '1', ' ', '(', ')', '-', ']', '\0'}, 10), random_text(items, 6), random_index(25) - 12
      local case = ('%q %q %d'):format(s, p, init)
      record(case, pcall(string.find, s, p))
      record(case, pcall(string.find, s, p, init, random_index(4) == 1))
      record(case, pcall(string.match, s, p, init))
      record(case, pcall(collect_matches, s, p, init))
      record(case, pcall(string.gsub, s, p, replacements[random_index(#replacements)], random_index(6) - 1))
    end)lua",
                               8);
}

TEST(Sandbox, ReplacedLibraryFunctionsEqualReferenceLua) {
  expect_matches_reference_lua(R"(
    local list = {}
    for i = 1, 1000 do
      local index = random_index(#list + 4) - 2
      record('append', pcall(table.insert, list, i))
      record('insert', pcall(table.insert, list, index, -i))
      record('remove', pcall(table.remove, list, random_index(#list + 4) - 2))
      for _ = 1, #list > 8 and 10 or 0 do record('pop', pcall(table.remove, list)) end
      if #list > 4 then table.move(list, random_index(2), 3, random_index(3)) end
      if i % 7 == 0 then table.sort(list) end
      record('concat', pcall(table.concat, list, ',', random_index(2), random_index(2) == 1 and random_index(5) or nil))
      record('rep', pcall(string.rep, ('ab'):sub(random_index(3)), random_index(4) - 2, random_index(2) == 1 and '-' or nil))
    end
    local squares = coroutine.wrap(function(n) while n do n = coroutine.yield(n * n) end return 'done', 1 end)
    record('yield', true, squares(2), squares(3), squares())
    record('resume', true, coroutine.resume(coroutine.create(function() error('x', 0) end)))
    record('xpcall', true, xpcall(error, function(e) return e .. '!' end, 'x', 0))
    record('xpcall', true, xpcall(math.max, error, 1, 2)))",
                               2);
}

struct LimitViolation {
  std::string code;
  std::string expected_message;
};

const std::vector<LimitViolation> limit_violations{
    {"error('on purpose')", "on purpose"},
    {"while true do end", "too many instructions"},
    {"while true do pcall(function() while true do end end) end", "too many instructions"},
    {"local function spin() while true do end end xpcall(spin, spin)", "too many instructions"},
    {"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
     "too many instructions"},
    {"local function spin() while true do end end "
     "coroutine.wrap(function() local x <close> = setmetatable({}, {__close = spin}) spin() end)()",
     "too many instructions"},
    {"local function recurse() return 1 + recurse() end recurse()", "stack overflow"},
    {"local function recurse() ('x'):gsub('.', recurse) end recurse()", "stack overflow"},
    {"('a'):rep(40):find(('a-'):rep(40) .. 'b')", "too many instructions"},
    {"table.move({}, 1, 1 << 60, 2)", "too many instructions"},
    {"table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 0)",
     "too many instructions"},
    {"table.concat(setmetatable({}, {__index = table.concat}), '', 1, 1 << 60)", "too many instructions"},
    {"assert((''):rep(1 << 60) == '') local s = ('x'):rep(1 << 40)", "too large"},
    {"local s = 'x' while true do s = s .. s end", "more than 4 MiB"},
    {"setmetatable({}, {__gc = function() while true do end end})", "cannot have __gc"},
    {"leaked = leaked or {} while true do leaked[#leaked + 1] = ('x'):rep(100000) end", "memory"},
    {"local a, b = ('x'):rep(1 << 22), ('x'):rep(1 << 22) while a == b do end", "too long"},
    {"local big = ('x'):rep(100000) for i = 1, math.huge do millwright.storage[i] = big end",
     "storage is full"},
    {"local t = {} for _ = 1, 60 do t = {t, t} end millwright.after(1, 'later', t)", "too many instructions"},
    {"while true do millwright.after(1000, 'later') end", "too many instructions"},
    {"while true do print('again') end", "too many instructions"},
    {"while true do millwright.try('getblock 0 0 0') end", "too many instructions"},
};

TEST(Budgets, AbortOnlyTheHandlerThatExceedsALimit) {
  for (const auto& [code, expected_message] : limit_violations) {
    SCOPED_TRACE(code);
    ScriptFixture scene("millwright.timer('later', function() end)\nmillwright.every(1, function() " + code +
                        R"( end)
      millwright.every(1, function(tick)
        millwright.storage['tick' .. tick] = #('x'):rep(1000000)
        millwright.run('setblock', tick, 0, 0, 'stone')
      end))");
    EXPECT_EQ(scene.query_field("tick step", "tick"), "1");
    EXPECT_EQ(scene.query_field("getblock 1 0 0", "block"), "minecraft:stone");
    EXPECT_THAT(scene.get_log_text(), HasSubstr("a:main:2: error in the interval '1': "));
    EXPECT_THAT(scene.get_log_text(), HasSubstr(expected_message));
  }
}

TEST(Budgets, FailALoadAtTheLineThatExceedsALimit) {
  EXPECT_THAT(ScriptFixture().define_script("\nwhile true do end").check_definitions(),
              HasSubstr("a:main:2:1: error: stopped because it ran too many instructions"));
  EXPECT_THAT(
      ScriptFixture().define_script("t = {}\nfor i = 1, math.huge do t[i] = {i} end").check_definitions(),
      HasSubstr("a:main:2:1: error: stopped because it used more than 64 MiB of memory"));
  EXPECT_THAT(ScriptFixture()
                  .define_script("t = {} for i = 1, 40 do t[i] = ('x'):rep(1 << 20) end")
                  .check_definitions(),
              HasSubstr("scripts may retain at most 32 MiB"));
}

TEST(Budgets, TerminateAnEventChainAndStillRunOtherHandlers) {
  ScriptFixture scene(R"(
    millwright.on('block.changed', function(event)
      if event.min[2] ~= 0 then return end
      for _, block in ipairs{'dirt', 'sand'} do millwright.run('setblock 0 0 0', block) end
    end)
    millwright.on('block.changed', function(event)
      if event.block == 'minecraft:stone' then millwright.run('setblock 0 1 0 glass') end
    end))");
  scene.run("setblock 0 0 0 stone");
  EXPECT_THAT(scene.get_log_text(), HasSubstr("Stopped after 65536 commands"));
  EXPECT_LT(scene.log.size(), 5);
  EXPECT_EQ(scene.query_field("getblock 0 1 0", "block"), "minecraft:glass");
  EXPECT_THAT(evaluate_lua("return millwright.run('go')"), HasSubstr("stack overflow"));
}

TEST(Budgets, CoverAllCallsOfAHandlerInOneCommandAndThenReset) {
  ScriptFixture scene(R"(
    local finished = 0
    millwright.on('said', function() for _ = 1, 4000000 do end finished = finished + 1 end)
    millwright.command('talk N', function(times) for _ = 1, times do millwright.run('say hello') end return finished end))");
  EXPECT_EQ(scene.query_field("talk 100", "result"), "2");
  EXPECT_EQ(scene.query_field("talk 1", "result"), "3");
}

TEST(Budgets, RestartScriptsThatLeakMemoryAcrossCalls) {
  ScriptFixture scene(R"(
    local leaked = {}
    millwright.every(1, function() leaked[#leaked + 1] = ('x'):rep(1 << 21) end)
    millwright.every(1, function() millwright.storage.ticks = (millwright.storage.ticks or 0) + 1 end)
    millwright.command('ticks', function() return millwright.storage end))");
  scene.run("tick step 100");
  EXPECT_EQ(scene.query_field("ticks", "ticks"), "100");
  EXPECT_THAT(scene.get_log_text(), HasSubstr("are restarted"));
  EXPECT_THAT(scene.get_log_text(), Not(HasSubstr("error in")));
}

TEST(Budgets, SuspendAHandlerThatKeepsOverrunningUntilTheNextReload) {
  ScriptFixture scene(R"(millwright.every(1, function(tick)
  millwright.storage.calls = (millwright.storage.calls or 0) + 1
  while tick ~= 3 do end
end)
millwright.command('calls', function() return millwright.storage.calls end))");
  scene.run("tick step 5");
  EXPECT_THAT(scene.get_log_text(), Not(HasSubstr("suspended")));
  scene.run("tick step 5");
  EXPECT_EQ(scene.query_field("calls", "result"), "6");
  EXPECT_EQ(scene.query_field("status", "suspended_handlers.0.line"), "1");
  EXPECT_THAT(scene.get_log_text(), HasSubstr("is suspended until the next reload"));
  scene.reload();
  scene.run("tick step 1");
  EXPECT_EQ(scene.query_field("calls", "result"), "7");
}

TEST(Sandbox, HasNoWeakTablesEvenIfAMetatableGainsAMode) {
  EXPECT_EQ(evaluate_lua(R"(
    local meta = {}
    local cache = setmetatable({}, meta)
    meta.__mode = 'v'
    for index = 1, 100 do cache[index] = {} end
    for _ = 1, 200000 do local garbage = {} end
    local count = 0
    for _ in pairs(cache) do count = count + 1 end
    return count .. meta.__mode)"),
            "100v");
}

}  // namespace
}  // namespace millwright
