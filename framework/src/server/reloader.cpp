#include "server/reloader.hpp"

#include <fmt/core.h>

#include "command/commands.hpp"
#include "command/reload_replies.hpp"
#include "server/log.hpp"
#include "server/texture_commands.hpp"
#include "server/worker.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

void log_diagnostics(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics.get_sorted()) {
    (diagnostic.severity == Severity::error ? log_error : log_warning)(
        fmt::format("{}:{}:{}: {}: {}", diagnostic.file, diagnostic.line, diagnostic.column,
                    get_enum_name(diagnostic.severity), diagnostic.message));
  }
}

Array describe_packs(const Packs& packs) {
  return to_array(packs.all, [&](const Pack& pack) {
    return Object()
        .with("name", pack.name)
        .with("enabled", !packs.disabled.contains(pack.name))
        .with("description", pack.description);
  });
}

std::vector<std::string> get_pack_names(const Packs& packs) {
  std::vector<std::string> pack_names;
  pack_names.reserve(packs.all.size());
  for (const Pack& pack : packs.all) pack_names.push_back(pack.name);
  return pack_names;
}

}  // namespace

/// Reads, compiles and compares the packs on the worker thread. Only the swap runs on the simulation thread.
class Reloader::ReloadTask : public Task {
public:
  ReloadTask(Reloader& reloader, Request request) : reloader_(reloader), request_(std::move(request)) {}

  std::function<void()> get_background_work() override {
    return [this] { prepare_reload(); };
  }

  std::optional<Result<Value>> run_step() override {
    if (base_ != reloader_.loaded_) return std::nullopt;
    Result<Value> result = finish_reload();
    reloader_.worker_.release_in_background(std::move(base_));
    reloader_.worker_.release_in_background(std::move(next_));
    return result;
  }

private:
  void prepare_reload() {
    base_ = reloader_.get_loaded_packs();
    diagnostics_ = {};
    next_ = std::make_shared<LoadedPacks>(
        LoadedPacks{read_packs(reloader_.pack_paths_, base_->packs.disabled, diagnostics_)});
    if (const Pack* pack = request_.pack_name ? next_->packs.find(*request_.pack_name) : nullptr) {
      std::set<std::string> disabled = base_->packs.disabled;
      if (request_.enable) {
        disabled.erase(pack->name);
      } else {
        disabled.insert(pack->name);
      }
      diagnostics_ = {};
      next_->packs = read_packs(reloader_.pack_paths_, std::move(disabled), diagnostics_);
    }
    unchanged_ =
        request_.only_if_changed && diagnostics_.get_error_count() == 0 && next_->packs == base_->packs;
    if (unchanged_) return;
    next_->definitions = reloader_.loader_.load(next_->packs, diagnostics_);
    if (next_->definitions) changes_ = compare_definitions(*base_->definitions, *next_->definitions);
  }

  Result<Value> finish_reload() {
    if (unchanged_) return Object();
    if (request_.pack_name && next_->packs.find(*request_.pack_name) == nullptr) {
      return add_suggestion(
          check_spelling(*request_.pack_name, get_pack_names(next_->packs)).get_suggestion(),
          fail<"unknown_pack", "There is no pack named '{0}' in {1}">(*request_.pack_name,
                                                                      join(reloader_.pack_paths_)));
    }
    if (next_->definitions) {
      for (const auto& system : reloader_.simulation_.get_systems())
        system->check_definitions(*next_->definitions, diagnostics_);
    }
    if (!request_.dry_run) log_diagnostics(diagnostics_);
    if (diagnostics_.get_error_count() > 0) return reject_reload();
    Object reply = Object()
                       .with("outcome", request_.dry_run ? "checked" : "loaded")
                       .with("definitions", count_definitions(*next_->definitions))
                       .with("added", to_array(changes_.added))
                       .with("changed", to_array(changes_.changed))
                       .with("removed", to_array(changes_.removed))
                       .with("warnings", describe_diagnostics(diagnostics_.get_sorted(Severity::warning)));
    if (request_.pack_name) reply.add("packs", describe_packs(next_->packs));
    if (request_.dry_run) {
      reply.append(describe_revalidation(reloader_.simulation_.preview_definitions(*next_->definitions)));
      return reply;
    }
    reply.append(describe_revalidation(reloader_.apply_loaded_packs(next_, reply)));
    // At start-up, the caller runs them whether or not the packs have changed.
    if (!request_.only_if_changed) reloader_.simulation_.run_load_functions();
    log_info(fmt::format("Reloaded: {} added, {} changed, {} removed", changes_.added.size(),
                         changes_.changed.size(), changes_.removed.size()));
    return reply;
  }

  Failure reject_reload() {
    std::vector<Diagnostic> errors = diagnostics_.get_sorted(Severity::error);
    Failure failure =
        fail<"invalid_pack", "The packs have {0} {0|error|errors}, so the definitions stay as they were">(
            errors.size());
    failure.value().details = std::make_shared<Value>(
        Object()
            .with("diagnostics", describe_diagnostics(errors))
            .with("warnings", describe_diagnostics(diagnostics_.get_sorted(Severity::warning))));
    if (request_.dry_run) return failure;
    log_error(failure.value().message());
    reloader_.errors_ = std::move(errors);
    reloader_.on_reload();
    return failure;
  }

  Reloader& reloader_;
  const Request request_;
  std::shared_ptr<const LoadedPacks> base_;
  std::shared_ptr<LoadedPacks> next_;
  Diagnostics diagnostics_;
  DefinitionChanges changes_;
  bool unchanged_ = false;
};

Reloader::Reloader(Commands& commands, Worker& worker, Loader loader, std::vector<std::string> pack_paths)
    : simulation_(commands.get_simulation()),
      worker_(worker),
      loader_(std::move(loader)),
      pack_paths_(std::move(pack_paths)) {
  add_commands(commands, this);
  commands.status_providers.emplace_back([this](Object& status) {
    if (!errors_.empty()) status.add("reload_errors", describe_diagnostics(errors_));
  });
}

void Reloader::load_initial_packs(std::optional<Packs> saved_packs) {
  Diagnostics saved_diagnostics;
  saved_diagnostics.is_saved_copy = true;
  auto definitions = saved_packs ? loader_.load(*saved_packs, saved_diagnostics) : nullptr;
  if (!definitions) {
    if (saved_packs)
      log_warning("The packs saved in the world have errors in this program; trying those on disk");
    Diagnostics diagnostics;
    Packs packs =
        read_packs(pack_paths_, saved_packs ? saved_packs->disabled : std::set<std::string>(), diagnostics);
    definitions = loader_.load(packs, diagnostics);
    log_diagnostics(diagnostics);
    if (definitions) {
      loaded_ = std::make_shared<LoadedPacks>(LoadedPacks{std::move(saved_packs).value_or(Packs())});
      apply_loaded_packs(std::make_shared<LoadedPacks>(LoadedPacks{std::move(packs), definitions}), {});
      return;
    }
    // This comes last, because packs that the operator has corrected need no field removed.
    saved_diagnostics = {};
    if (saved_packs && saved_packs->is_from_earlier_format)
      definitions = load_without_invalid_fields(loader_, *saved_packs, saved_diagnostics);
  }
  if (!saved_packs || !definitions)
    throw std::runtime_error("the packs have errors, and the world has no valid saved packs to fall back on");
  log_diagnostics(saved_diagnostics);
  loaded_ = std::make_shared<LoadedPacks>(LoadedPacks{std::move(*saved_packs), definitions});
  simulation_.apply_definitions(definitions);
}

void Reloader::reload_if_changed() {
  if (saved_ == nullptr)
    Commands::run_to_completion(
        {.task = std::make_unique<ReloadTask>(*this, Request{.only_if_changed = true})});
}

std::shared_ptr<const Reloader::LoadedPacks> Reloader::get_loaded_packs() const {
  const std::lock_guard lock(mutex_);
  return loaded_;
}

RevalidationResult Reloader::apply_loaded_packs(std::shared_ptr<const LoadedPacks> loaded, Object report) {
  if (saved_ == nullptr) saved_ = loaded_;
  {
    const std::lock_guard lock(mutex_);
    loaded_ = std::move(loaded);
  }
  errors_.clear();
  RevalidationResult result = simulation_.apply_definitions(loaded_->definitions, std::move(report));
  on_reload();
  return result;
}

void Reloader::write_changes(RowWriter& writer) {
  if (saved_ == nullptr) return;
  write_pack_changes(saved_->packs, loaded_->packs, writer);
  worker_.release_in_background(std::move(saved_));
}

void Reloader::write_all(RowWriter& writer) const {
  write_pack_changes({}, loaded_->packs, writer);
}

void Reloader::add_commands(Commands& commands, Reloader* reloader) {
  const auto add_reload_command = [&](const char* syntax, const char* help,
                                      const std::function<Request(Call&)>& create_request) {
    commands.add({.syntax = syntax,
                  .help = help,
                  .feedback = "{definitions} {definitions|definition|definitions} {outcome}",
                  .units = "formed=id slept=id woke=id broken=id",
                  .level = 3,
                  .is_transactional = false,
                  .run = [=](Call& call) {
                    call.task = std::make_unique<ReloadTask>(*reloader, create_request(call));
                    return Value();
                  }});
  };
  commands.add_placeholder("PACK", {Placeholder::Type::word, "The name of a pack's directory or zip.",
                                    [=] { return get_pack_names(reloader->loaded_->packs); }});
  add_reload_command(
      "reload [dry_run=BOOL]",
      "Reads the packs again and swaps them in, all or nothing. A dry run only says what would change.",
      [](Call& call) { return Request{.dry_run = call.get_flag("dry_run")}; });
  add_reload_command("datapack enable PACK", "Reloads with a pack that was disabled.", [](Call& call) {
    return Request{.pack_name = std::string(call.get_text(0)), .enable = true};
  });
  add_reload_command("datapack disable PACK",
                     "Reloads without a pack, and leaves it out until it is enabled.",
                     [](Call& call) { return Request{.pack_name = std::string(call.get_text(0))}; });
  commands.add({.syntax = "datapack list [limit=N] [offset=N]",
                .help = "Lists the packs of the last good load, in the order in which they load.",
                .access = Access::read_only,
                .level = 3,
                .run = [=](Call& call) {
                  return Value(
                      call.paginate("packs", describe_packs(reloader->loaded_->packs), std::identity()));
                }});
  add_texture_commands(commands, reloader);
}

}  // namespace millwright
