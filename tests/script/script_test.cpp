#include "datapack/loader.hpp"
#include "millwright/builders.hpp"
#include "millwright/server/server.hpp"
#include "script/script_fixture.hpp"

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* member_definitions = R"(
  millwright.multiblock('a:reactor', {layers = {'R'}, keys = {R = 'iron_block'}})
  millwright.multiblock('a:turbine', {layers = {'T'}, keys = {T = 'gold_block'}, stats = {power = 0.1}})
)";

TEST(Authoring, OneAssemblyInJsonLuaAndCppGivesEqualDefinitions) {
  ScriptFixture json;
  json.define_script(member_definitions).define(SourceKind::assembly, "a:plant", R"({
    "roles": {"core": {"definition": "a:reactor"}, "turbine": {"definition": "a:turbine", "min": 1, "max": 8}},
    "connections": [{"from": "core", "to": "turbine", "type": "proximity", "radius": 6}],
    "master_role": "core", "break_policy": "partial_hold", "aggregate_stats": {"power": "sum"}})");
  ScriptFixture lua;
  lua.define_script(std::string(member_definitions) + R"(millwright.assembly('a:plant', {
    roles = {core = {definition = 'a:reactor'}, turbine = {definition = 'a:turbine', min = 1, max = 16 / 2}},
    connections = {{from = 'core', to = 'turbine', type = 'proximity', radius = 6}},
    master_role = 'core', break_policy = 'partial_hold', aggregate_stats = {power = 'sum'}}))");
  SimulationFixture cpp({.load = [](Sources& sources, Diagnostics& diagnostics) {
    Declarations().add(AssemblyBuilder("a:plant")
                           .role("core", "a:reactor")
                           .role("turbine", "a:turbine", 1, 8)
                           .proximity("core", "turbine", 6)
                           .master_role("core")
                           .break_policy(BreakPolicy::partial_hold)
                           .aggregate_stat("power", StatMerge::sum)
                           .build())(sources, diagnostics);
    load_scripts(sources, diagnostics);
  }});
  cpp.define(SourceKind::script, "a:main", member_definitions);

  for (SimulationFixture* scene : std::initializer_list<SimulationFixture*>{&json, &lua, &cpp}) {
    scene->reload();
    scene->run("fill 2 0 0 4 0 0 gold_block");
    scene->run("setblock 0 0 0 iron_block");
    EXPECT_EQ(scene->query_field("assembly members 0 0 0", "assembly.stats.power"), "0.3");
    EXPECT_EQ(scene->query_field("assembly info a:plant", ""), json.query_field("assembly info a:plant", ""));
    EXPECT_TRUE(scene->get_simulation().get_definitions()->fingerprints ==
                json.get_simulation().get_definitions()->fingerprints);
  }
}

TEST(Authoring, LuaExportRoundTrips) {
  ScriptFixture scene;
  scene.run("fill 0 0 0 2 1 0 stone");
  scene.run("setblock 0 0 1 oak_stairs[facing=east]");
  scene.define_script(scene.query_field("multiblock export 0 0 0 2 1 1 as=lua", "text")).reload();
  EXPECT_EQ(scene.query_field("multiblock instances", "total"), "1");
}

TEST(Authoring, ModifyPreservesUnchangedFields) {
  ScriptFixture scene;
  scene.define(SourceKind::block, "a:cell", R"({"power": {"edges": [], "nodes": {
    "z": {"type": "battery", "capacity": 99999999999999.99995}, "a": {"type": "consumer", "watts": 5}}}})");
  scene.define(SourceKind::tag, "a:all", R"({"values": ["a:cell"]})");
  scene
      .define_script(R"(
    millwright.block('a:plain', {})
    millwright.tag('a:all', {values = {'a:plain'}})
    millwright.modify('tag', 'a:all', function(tag) table.insert(tag.values, 1, 'stone') end)
    for _, id in ipairs(millwright.ids('block')) do
      if millwright.definition('block', id).power then
        millwright.modify('block', id, function(block) block.power.nodes.a.watts = 0.1 + 7 end)
      end
    end)")
      .reload();
  const Sources& sources = scene.get_simulation().get_definitions()->sources;
  EXPECT_EQ(to_json(sources.find(SourceKind::block, Id("a:cell"))->root),
            R"({"power":{"edges":[],"nodes":{"z":{"type":"battery","capacity":99999999999999.99995},)"
            R"("a":{"type":"consumer","watts":7.1}}}})");
  EXPECT_EQ(to_json(sources.find(SourceKind::tag, Id("a:all"))->root),
            R"({"values":["stone","a:cell","a:plain"],"replace":true})");
}

TEST(Loading, ErrorReportsItsFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"local x = = 1", "unexpected symbol near '='"},
      {"error('no', 0)", "no"},
      {"table.insert(nil, 1)", "table expected, got nil"},
      {"millwright.assembly('a:b', {roles = {r = {definition = 'a:none'}}})", "unknown multiblock a:none"},
      {"millwright.block('a:b', {port = print})", "'port' is a function, which JSON cannot represent"},
      {"millwright.block('a:b', {1, port = true})", "the value must be a list with no gaps"},
      {"local t = {} t.t = t millwright.block('a:b', t)", "'t' contains itself"},
      {"millwright.modify('recipe', 'a:b', print)", "unknown recipe a:b"},
      {"millwright.on('assembly.fromed', print)", "no event starts with 'assembly.fromed'"},
      {"millwright.run('status')", "millwright.run does not work while scripts are loading"},
      {"millwright.timer('t', print) millwright.timer('t', print)",
       "the timer 't' is already declared at a:main:3"},
      {"millwright.command('Go', print)", "a syntax must start with a name"},
      {"millwright.storage = {}", "millwright.storage cannot be replaced"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(ScriptFixture().define_script("-- one\n-- two\n" + line + "\n-- four").check_definitions(),
                HasSubstr("a:main:3:1: error: " + message));
  }
}

TEST(Handlers, RestartOnEachReloadWhileStoragePersists) {
  ScriptFixture scene(R"(
    local events = 0
    local counts = millwright.storage.counts or {events = 0, reloads = 0}
    millwright.storage.counts = counts
    millwright.storage.loads = (millwright.storage.loads or 0) + 1
    millwright.on('block', function() events, counts.events = events + 1, counts.events + 1 end)
    millwright.on('reloaded', function() counts.reloads = counts.reloads + 1 end)
    millwright.command('counts', function() return {events, counts.events, counts.reloads, millwright.storage.loads} end))");
  scene.run("setblock 0 0 0 stone");
  scene.reload();
  scene.run("setblock 0 0 0 dirt");
  EXPECT_EQ(scene.query_field("counts", "result"), "[1,2,1,2]");
  scene.restart();
  scene.run("setblock 0 0 0 sand");
  EXPECT_EQ(scene.query_field("counts", "result"), "[1,3,1,2]");
  scene.define_script("").reload();
  EXPECT_EQ(scene.run_for_code("counts"), "unknown_command");
  EXPECT_THAT(scene.log, IsEmpty());
}

TEST(Handlers, LoadWithEmptyStorageIfSavedStorageCausesAnError) {
  ScriptFixture scene(R"(
    local storage = millwright.storage
    assert(not storage.broken, 'broken')
    millwright.command('flip', function() storage.broken = not storage.broken return storage end))");
  scene.run("flip");
  scene.reload();
  EXPECT_THAT(scene.get_log_text(), HasSubstr("a:main:3: broken"));
  EXPECT_EQ(scene.query_field("flip", "broken"), "false");
}

TEST(ScriptCommands, AreParsedByTheirSyntaxAndDoNotSplitStringArguments) {
  ScriptFixture scene(R"(
    millwright.command('sign put POS NAME [on|off] [times=N]', {help = 'Puts it.', level = 3}, function(pos, name, state, options)
      if options.times == 0 then return nil, 'Not even once' end
      local _, failure = millwright.try('setblock', pos, name)
      return {pos = pos, state = state, times = options.times, code = failure and failure.code}
    end))");
  EXPECT_EQ(scene.query_field("sign put 1 2 3 stone on times=2", ""),
            R"({"pos":[1,2,3],"state":"on","times":2})");
  EXPECT_NE(scene.query_field(R"(sign put 1 2 3 "dirt by=me")", "code"), "(absent)");
  EXPECT_EQ(scene.query_field("getblock 1 2 3", "block"), "minecraft:stone");
  EXPECT_EQ(scene.try_run("sign put 1 2 3 dirt times=0").error().message(), "Not even once");
  EXPECT_EQ(scene.run_for_code("sign put 1 2 3"), "usage");
  EXPECT_THAT(scene.run_for_reply("help sign put"), HasSubstr("Puts it."));
  scene.caller.level = 2;
  EXPECT_EQ(scene.run_for_code("sign put 1 2 3 dirt"), "permission_denied");
}

TEST(Timers, PersistAcrossRestartsAndAreSuspendedWhileTheirFunctionIsMissing) {
  const std::string script = R"(
    millwright.timer('say', function(data) millwright.run('say', data.word, millwright.tick()) end)
    millwright.command('in N NAME', function(ticks, word) return millwright.after(ticks, 'say', {word = word}) end)
    millwright.command('cancel N', function(id) return millwright.cancel(id) end))";
  ScriptFixture scene(script);
  for (const char* line : {"in 5 b", "in 2 a", "in 5 c", "in 3 never", "in 8 late", "cancel 4"})
    scene.run(line);
  scene.restart();
  scene.run("tick step 6");
  scene.define_script("").reload();
  scene.run("tick step 6");
  scene.restart();
  scene.define_script(script).reload();
  scene.run("tick step 6");
  EXPECT_EQ(scene.get_log_text(), "[say] a 2\n[say] b 5\n[say] c 5\n[say] late 13");
  EXPECT_EQ(scene.query_field("cancel 1", "result"), "false");
}

TEST(PowerCallbacks, AcceptTheReturnedPowerAndTheRemainderIsRedistributed) {
  const std::string blocks = R"(
    millwright.block('a:sun', {power = {nodes = {{type = 'producer', watts = 100}}}})
    millwright.block('a:partial', {power = {nodes = {{type = 'acceptor', watts = 100}}}})
    millwright.block('a:sink', {power = {nodes = {{type = 'acceptor', watts = 60}}}})
    millwright.producer('a:sun', function(watts, pos, node) print(watts, pos[1], node) end)
  )";
  ScriptFixture scene(blocks +
                      "millwright.acceptor('a:partial', function(watts) return watts / 4 + 0.001 end)");
  for (const char* line :
       {"setblock 1 0 0 a:sun", "setblock 0 0 0 a:partial", "setblock 2 0 0 a:sink", "tick step"})
    scene.run(line);
  EXPECT_EQ(scene.get_log_text(), "[script] 72.501 1 producer_0");

  scene.define_script(blocks + "millwright.acceptor('a:partial', function() millwright.run('status') end)")
      .reload();
  scene.run("tick step");
  EXPECT_THAT(scene.get_log_text(), HasSubstr("does not work in a power callback"));
  EXPECT_EQ(scene.query_field("power node 0 0 0", "flow"), "0");
  scene.define_script(blocks).reload();
  scene.run("tick step");
  EXPECT_EQ(scene.query_field("power node 0 0 0", "flow"), "50");
}

TEST(ScriptStorage, RejectsUnserializableValues) {
  EXPECT_THAT(evaluate_lua("millwright.storage.f = {print}"), HasSubstr("a function cannot be stored"));
  EXPECT_THAT(evaluate_lua("millwright.storage[1.5] = 1"), HasSubstr("a string or an integer"));
  EXPECT_THAT(evaluate_lua("local t = {} t[1] = t millwright.storage.t = t"),
              HasSubstr("cannot contain itself"));
  EXPECT_THAT(evaluate_lua("local s = millwright.storage s.t = {{}} s.t[1].up = s.t"),
              HasSubstr("cannot contain itself"));
  EXPECT_EQ(evaluate_lua("local s, t = millwright.storage, {1, {print}} pcall(rawset, s, 't', t) return {#t, "
                         "next(s) == nil}"),
            "[2,true]");
  EXPECT_EQ(evaluate_lua("local t = millwright.storage for _ = 1, 100000 do t.t = {} t = t.t end "
                         "millwright.storage.t = nil return 1"),
            "1");
}

TEST(ScriptStorage, WritesOnlyChangedRows) {
  ScriptFixture scene(R"(
    local s = millwright.storage
    s.list = {}
    for i = 1, 1000 do s.list[i] = {n = i} end
    millwright.command('touch', function() s.list[500].n = 0; s.list[501].n = 501; s.scratch = {1, 2}; s.scratch = nil end))");
  EXPECT_GT(scene.commit(), 2000);
  scene.run("touch");
  // The item, and the counter of table ids.
  EXPECT_EQ(scene.commit(), 2);
}

TEST(ScriptStorage, SelfAssignmentDoesNotTraverseTheTable) {
  EXPECT_EQ(evaluate_lua(
                "local s = millwright.storage for i = 1, 5000 do s.list = s.list or {} s.list[i] = {i} end "
                "return #s.list"),
            "5000");
}

/// Returns a script that randomly mutates a tree of tables, which may share subtrees. `root` is the storage,
/// or a plain table as the reference model.
std::string create_mutation_script(const std::string& root) {
  return "local root = " + root + R"(
    local function pick_table()
      local t = root
      while math.random(4) > 1 do
        local inner = t[math.random(3)]
        if type(inner) ~= 'table' then inner = t[('abc'):sub(math.random(3), 3)] end
        if type(inner) == 'table' then t = inner end
      end
      return t
    end
    local function can_reach(from, to)
      for _, item in pairs(from) do if type(item) == 'table' and can_reach(item, to) then return true end end
      return from == to
    end
    local function serialize(item)
      if type(item) ~= 'table' then return ('%q'):format(item) end
      local parts = {}
      for key, value in pairs(item) do parts[#parts + 1] = serialize(key) .. '=' .. serialize(value) end
      return '{' .. table.concat(parts, ',') .. '}'
    end
    local function change()
      local t, other, new_table = pick_table(), pick_table(), {7, {a = true}}
      local value = ({new_table, new_table, math.random(0), math.random(), 2.0, -1 / 0, 'é\0x', false, not can_reach(other, t) and other})[math.random(9)]
      local action = math.random(5)
      if action == 1 then table.insert(t, math.random(#t + 1), value)
      elseif action == 2 and #t > 0 then table.remove(t, math.random(#t))
      else t[('abc'):sub(math.random(3), 3)] = action > 3 and value or nil end
      new_table[2].late = #t
    end
    millwright.timer('change', change)
    millwright.command('change', function()
      change()
      millwright.after(math.random(4), 'change')
      return serialize(root)
    end))";
}

TEST(ScriptStorage, BehavesAsAPlainTableWithOrWithoutRestarts) {
  ScriptFixture model(create_mutation_script("{}"));
  ScriptFixture uninterrupted(create_mutation_script("millwright.storage"));
  ScriptFixture restarted(create_mutation_script("millwright.storage"));
  for (int step = 0; step < 400; ++step) {
    const std::string line = step % 3 == 2 ? "tick step" : "change";
    const std::string expected = model.query_field(line, "result");
    ASSERT_EQ(uninterrupted.query_field(line, "result"), expected) << step;
    ASSERT_EQ(restarted.query_field(line, "result"), expected) << step;
    if (step % 7 < 2) restarted.restart();
    if (step % 11 == 0) restarted.reload();
    ASSERT_EQ(restarted.get_digest(), uninterrupted.get_digest()) << step;
  }
  EXPECT_NE(model.get_digest(), uninterrupted.get_digest());
  EXPECT_THAT(restarted.log, IsEmpty());
}

TEST(Program, ScriptStatePersistsAcrossAKillAndARejectedReload) {
  ServerFixture server;
  server.define("a/scripts/main.lua", "millwright.storage.made = millwright.storage.made or {}\n" +
                                          create_mutation_script("millwright.storage"));
  Client client = server.start();
  for (int step = 0; step < 50; ++step) client.run(step % 5 == 0 ? "tick step" : "change");
  const std::string digest = client.query_field("digest", "digest");

  server.define("a/scripts/more.lua",
                "millwright.storage.more = true\nmillwright.command('reload', print)\nerror('no')");
  const Value error_reply = client.try_run("reload");
  EXPECT_THAT(get_field(error_reply, "error.diagnostics.0.message"), HasSubstr("'reload' is built in"));
  EXPECT_THAT(get_field(error_reply, "error.diagnostics.1.file"),
              testing::EndsWith("data/a/scripts/more.lua"));
  EXPECT_EQ(get_field(error_reply, "error.diagnostics.1.line"), "3");

  Client restarted_client = server.start();
  EXPECT_EQ(restarted_client.query_field("digest", "digest"), digest);
  EXPECT_EQ(restarted_client.run_for_code("change"), "ok");
}

TEST(Handlers, ReceiveEachPowerChangeOnceRegardlessOfRestarts) {
  ScriptFixture scene;
  scene.define(SourceKind::block, "a:plant", R"({"power": {"nodes": [{"type": "producer", "watts": 10}]}})");
  scene.define(SourceKind::block, "a:lamp", R"({"power": {"nodes": [{"type": "consumer", "watts": 5}]}})")
      .reload();
  for (const char* line : {"setblock 0 0 0 a:plant", "setblock 1 0 0 a:lamp", "tick step"}) scene.run(line);
  scene.define_script("millwright.on('power.changed', function(flip) print(flip.pos[1], flip.powered) end)")
      .reload();
  for (const char* line :
       {"setblock 2 0 0 a:lamp", "power set 0 0 0 watts=0", "power feed 0 0 0 5", "say idle"}) {
    scene.run(line);
    scene.restart();
    scene.run("tick step");
    scene.restart();
  }
  EXPECT_THAT(scene.log, testing::ElementsAre(testing::EndsWith("2 true"), testing::EndsWith("1 false"),
                                              testing::EndsWith("2 false"), testing::EndsWith("1 true"),
                                              testing::EndsWith("idle"), testing::EndsWith("1 false")));
}

TEST(ScriptStorage, TableAssignedAtTopLevelIsReboundAfterARestart) {
  ScriptFixture scene(R"(local old = millwright.storage.state
    local inner = {n = old and old.inner.n or 0}
    millwright.storage.state = {inner = inner}
    millwright.command('count', function() inner.n = inner.n + 1 return inner.n end))");
  for (int count = 1; count <= 6; ++count) {
    EXPECT_EQ(scene.query_field("count", "result"), to_text(count));
    if (count == 3) {
      scene.reload();
    } else {
      scene.restart();
    }
  }
}

TEST(ScriptValues, EmptyListRoundTripsAsAList) {
  EXPECT_EQ(evaluate_lua("return {millwright.run('assembly list').assemblies, {}}"), "[[],{}]");
}

TEST(ScriptTimers, AreDeferredToTheNextTickWhenTheBudgetIsExhausted) {
  ScriptFixture scene(R"(
    millwright.timer('work', function(x)
      while x == 0 do end
      for y = 1, 6 do millwright.run('setblock', x, y, 0, 'stone') end
    end)
    millwright.command('schedule', function() for x = 0, 3 do millwright.after(1, 'work', x) end end))");
  scene.run("schedule");
  scene.run("tick step 2");
  EXPECT_EQ(scene.query_field("status", "blocks"), "18");
}

TEST(Program, ScriptErrorCausedByStorageFailsTheReloadAndChangesNothing) {
  ServerFixture server;
  Client client = server.define("a/scripts/main.lua", "millwright.storage.count = {total = 1}").start();
  const std::string digest = client.query_field("digest", "digest");
  server.define("a/scripts/main.lua",
                "local s = millwright.storage s.other = 1\ns.count = (s.count or 0) + 1");
  for (const char* line : {"reload dry_run=true", "reload"})
    EXPECT_EQ(get_field(client.try_run(line), "error.diagnostics.0.line"), "2");
  EXPECT_EQ(client.query_field("digest", "digest"), digest);
}

TEST(Program, ChangesByASayHandlerAreSavedBeforeTheReply) {
  ServerFixture server;
  server.define("a/scripts/main.lua",
                "millwright.on('said', function() millwright.run('fill 0 0 0 99 99 99 a') end)");
  server.start().run("say build");
  EXPECT_EQ(server.start().query_integer("status", "blocks"), 1'000'000);
}

TEST(Program, CheckAndTestRunScriptsAndEachTestIsIsolated) {
  ServerFixture server;
  server.define("a/scripts/main.lua", R"(local calls = 0
    millwright.command('count', function()
      calls, millwright.storage.calls = calls + 1, (millwright.storage.calls or 0) + 1
      return {both = calls + millwright.storage.calls}
    end))");
  for (const std::string name : {"one", "two"})
    server.define("a/function/test/" + name + ".mcfunction", "expect both == 2 run count");
  const std::string packs = server.world + "/datapacks";
  EXPECT_THAT(run_millwright({"test", packs}).output, HasSubstr("2 passed, 0 failed"));

  server.define("a/scripts/more.lua",
                "millwright.block('a:b', {})\nmillwright.acceptor('a:b', print)\nmillwright.command('go "
                "WHERE', print)");
  const ProcessResult check_result = run_millwright({"check", packs});
  EXPECT_EQ(check_result.status, 1);
  EXPECT_THAT(check_result.output, HasSubstr("more.lua:2:1: error: the block a:b has no acceptor node"));
  EXPECT_THAT(check_result.output,
              HasSubstr("more.lua:3:1: error: the syntax has an unknown placeholder WHERE"));
}

TEST(Authoring, EmptyTableIsAListInOverridesUniformAndRemove) {
  ScriptFixture scene(R"(
    millwright.tag('a:walls', {values = {'a:brick'}, remove = {}})
    millwright.multiblock('a:post', {
      pattern = {type = 'sphere', radius = 0, ingredient = '#a:walls'}, overrides = {}, uniform = {}}))");
  scene.run("setblock 0 0 0 a:brick");
  EXPECT_EQ(scene.query_field("status", "multiblocks"), "1");
}

TEST(Authoring, ModifyingATagKeepsItsRemovalsUnlessALaterDocumentAddsTheEntry) {
  for (const auto& [block, expected_count] :
       {std::pair{"a:brick", "1"}, {"a:glass", "0"}, {"a:tile", "1"}, {"a:slate", "1"}}) {
    ScriptFixture scene(R"(
      millwright.tag('a:walls', {values = {'a:brick', 'a:glass', 'a:tile'}, remove = {'a:glass', 'a:tile'}})
      millwright.tag('a:walls', {values = {{id = 'a:tile'}}})
      millwright.modify('tag', 'a:walls', function(tag) table.insert(tag.values, 'a:slate') end)
      millwright.multiblock('a:post', {layers = {'W'}, keys = {W = '#a:walls'}}))");
    scene.run(std::string("setblock 0 0 0 ") + block);
    EXPECT_EQ(scene.query_field("status", "multiblocks"), expected_count) << block;
  }
}

TEST(Authoring, LuaDeclaresResourcesTagsAndRecipeEntries) {
  ScriptFixture scene;
  scene
      .define_script(R"(
    millwright.resource('a:steam', {kind = 'gas'})
    millwright.item_tag('a:coals', {values = {'a:coal'}})
    millwright.fluid_tag('a:waters', {values = {'a:water'}})
    millwright.block('a:boiler', {stores = {
      fuel = {role = 'input', capacity = 9, kind = 'item'}, tank = {role = 'input', capacity = 9, kind = 'fluid'},
      vent = {role = 'output', capacity = 9, kind = 'gas'}}})
    millwright.multiblock('a:boiler', {layers = {'B'}, keys = {B = 'a:boiler'}})
    millwright.recipe('a:boil', {machine = 'a:boiler', ticks = 3, catalysts = {},
      inputs = {'#a:coals', {resource = '#a:waters', count = 2, per_tick = true}}, outputs = {['a:steam'] = 4}}))")
      .reload();
  for (const char* line :
       {"setblock 0 0 0 a:boiler", "store add 0 0 0 a:coal 1", "store add 0 0 0 a:water 7", "tick step 3"})
    scene.run(line);
  EXPECT_EQ(scene.query_field("store get 0 0 0", "contents"), R"({"a:steam":4,"a:water":1})");
}

TEST(SavedScripts, LoadAlthoughTheNameOfTheirCommandIsNowBuiltIn) {
  Packs packs;
  packs.all.emplace_back(Pack{"a", "a"}).files["data/a/scripts/main.lua"] =
      "millwright.command('production', print)";
  Diagnostics from_disk;
  EXPECT_EQ(create_standard_loader().load(packs, from_disk), nullptr);

  Diagnostics from_save;
  from_save.is_saved_copy = true;
  EXPECT_NE(create_standard_loader().load(packs, from_save), nullptr);
  EXPECT_EQ(from_save.get_sorted(Severity::warning).size(), 1);
}

}  // namespace
}  // namespace millwright
