#include "assembly/capture.hpp"
#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/definition_codegen.hpp"
#include "core/json.hpp"
#include "multiblock/capture.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/definitions.hpp"
#include "simulation/editor.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/region_snapshot.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

enum class ExportLanguage : uint8_t { json, lua, cpp };
constexpr auto get_enum_names(ExportLanguage) {
  return make_names("json", "lua", "cpp");
}

/// Comment keys apply only to their source file, and may hold values that other languages cannot represent.
void remove_comment_keys(Value& value) {
  if (auto* items = value.get<Array>()) std::ranges::for_each(*items, remove_comment_keys);
  if (auto* object = value.get<Object>()) {
    std::erase_if(object->members, [](const Member& member) { return is_comment_key(member.key); });
    for (Member& member : object->members) remove_comment_keys(member.value);
  }
}

/// The options `as` and `id`.
struct ExportFormat {
  explicit ExportFormat(const Call& call, const Id& default_id = Id("custom:exported"))
      : language(call.find<ExportLanguage>("as").value_or(ExportLanguage::json)),
        id(call.find<Id>("id").value_or(default_id)) {}

  Value make_reply(SourceKind kind, const Object& definition) const {
    return Object().with("text", language == ExportLanguage::json  ? to_pretty_json(definition)
                                 : language == ExportLanguage::lua ? to_lua(kind, id, definition)
                                                                   : to_cpp(kind, id, definition));
  }

  ExportLanguage language;
  Id id;
};

Result<Value> export_definition(const Call& call, SourceKind kind, std::string_view word) {
  const auto id = Id::parse(word);
  if (!id) return fail(id);
  const Sources& sources = call.simulation.get_definitions()->sources;
  if (const auto status = sources.require_document(kind, *id); !status) return fail(status);
  Value root = sources.find(kind, *id)->root;
  remove_comment_keys(root);
  return ExportFormat(call, *id).make_reply(kind, *root.get<Object>());
}

Result<std::vector<Pos>> parse_position_list(const Call& call) {
  std::vector<Pos> positions;
  for (auto words = call.get<WordSpan>(0); !words.empty(); words = words.subspan(3)) {
    const auto pos = parse_position(words.first(std::min<size_t>(3, words.size())), call.caller.origin);
    if (!pos) return fail(pos);
    positions.push_back(*pos);
  }
  return positions;
}

Result<Box> parse_corners(const Call& call) {
  const auto corners = parse_position_list(call);
  if (!corners) return fail(corners);
  if (corners->size() != 2)
    return fail<"usage.corners", "Give two corners of a box, or the id of a multiblock">();
  return Box::from_corners(corners->front(), corners->back());
}

/// A box beyond the limit of an edit is refused at once.
bool is_large_box(const Call& call) {
  const auto box = parse_corners(call);
  return box && box->get_volume() > 1U << 17U && Editor::check_box(*box);
}

/// Returns a function of a World and its Multiblocks that does not refer to `call`.
auto make_box_exporter(const Call& call, const Box& box) {
  return [box, core = call.find<Pos>("core"), format = ExportFormat(call)](const World& world,
                                                                           const Multiblocks& multiblocks) {
    return capture_multiblock(world, multiblocks, box, core).map([&](const Object& definition) {
      return format.make_reply(SourceKind::multiblock, definition);
    });
  };
}

SnapshotRead snapshot_multiblock_export(Call& call) {
  const Box box = parse_corners(call).value();
  return [snapshot = RegionSnapshot(call.simulation, box), export_box = make_box_exporter(call, box)] {
    return snapshot.read(export_box);
  };
}

Result<Value> handle_multiblock_export(Call& call) {
  if (const auto words = call.get<WordSpan>(0); words.size() == 1) {
    return export_definition(call, SourceKind::multiblock, words[0]);
  }
  return parse_corners(call).and_then([&](const Box& box) {
    return make_box_exporter(call, box)(call.simulation.get_world(),
                                        call.simulation.get_system<MultiblockSystem>().multiblocks);
  });
}

/// Returns the assembly that the option `level` selects in place of `multiblock`, or its outermost one if it
/// has fewer levels. Returns null without the option, or if `multiblock` is in no assembly.
const Assembly* find_exported_assembly(const Call& call, InstanceId multiblock) {
  const int64_t level = call.find<int64_t>("level").value_or(0);
  if (level == 0) return nullptr;
  const Assembly* assembly =
      call.simulation.get_system<AssemblySystem>().assemblies.find_by_member(multiblock);
  for (int64_t index = 1; index < level && assembly != nullptr && assembly->get_parent() != nullptr; ++index)
    assembly = assembly->get_parent();
  return assembly;
}

Result<Value> handle_assembly_export(Call& call) {
  if (const auto words = call.get<WordSpan>(0); words.size() == 1) {
    const Assembly* assembly =
        call.simulation.get_system<AssemblySystem>().assemblies.find(parse_integer(words[0]).value_or(0));
    return export_definition(call, SourceKind::assembly,
                             assembly != nullptr ? assembly->definition.get_text() : words[0]);
  }
  const auto positions = parse_position_list(call);
  if (!positions) return fail(positions);
  std::vector<CapturedMember> members;
  HashSet<StructureId> selected_ids;
  for (const Pos pos : *positions) {
    const auto instances = call.simulation.get_system<MultiblockSystem>().multiblocks.find_instances_at(pos);
    const auto formed = std::ranges::find(instances, InstanceState::formed, &Instance::state);
    if (formed == instances.end())
      return fail<"no_structure.export", "No formed multiblock has a block at {0}">(pos);
    const Instance& instance = **formed;
    const Assembly* assembly = find_exported_assembly(call, instance.id);
    if (!selected_ids.insert(assembly != nullptr ? to_structure_id(assembly->id) : instance.id).second)
      continue;
    members.push_back(assembly != nullptr
                          ? CapturedMember{assembly->definition, true, assembly->get_members()}
                          : CapturedMember{instance.definition, false, {&instance}});
  }
  return capture_assembly(members).map([&](const Object& definition) {
    return ExportFormat(call).make_reply(SourceKind::assembly, definition);
  });
}

std::vector<std::string> render_exported_text(const Value& data) {
  const auto lines = split(trim(*data.find("text")->get<std::string>()), '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace

void add_export_commands(Commands& commands) {
  using Type = Placeholder::Type;
  commands.add_placeholder("BOX|ID", {Type::word, "Two corners, `X Y Z X Y Z`, or the id of a multiblock."});
  commands.add_placeholder(
      "POS|ID",
      {Type::word, "A block of each member, `X Y Z` for each; or the id of a definition or an assembly."});
  commands.add_placeholder("NEW_ID", {Type::id, "The id that exported Lua or C++ declares."});
  commands.add({.syntax = "multiblock export BOX|ID... [as=json|lua|cpp] [id=NEW_ID] [core=X,Y,Z]",
                .help = "Writes the blocks in a box, or a definition, as a definition to paste into a pack.",
                .access = Access::read_only,
                .run = handle_multiblock_export,
                .is_long_running = is_large_box,
                .take_snapshot = snapshot_multiblock_export,
                .render_lines = render_exported_text});
  commands.add(
      {.syntax = "assembly export POS|ID... [as=json|lua|cpp] [id=NEW_ID] [level=N]",
       .help = "Writes an assembly of the structures picked, with the first as master, or a definition.",
       .access = Access::read_only,
       .run = handle_assembly_export,
       .render_lines = render_exported_text});
}

}  // namespace millwright
