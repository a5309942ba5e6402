#include "planning/balance_program.hpp"

#include "millwright/statistics.hpp"

namespace millwright {

BalanceProgram::BalanceProgram(const RecipeGraph& graph, bool has_costs)
    : program(graph.get_commodities().size()) {
  const double weight = has_costs ? 1 : 0;
  for (const auto& [recipe, terms] : graph.get_recipes())
    program.add_column(terms, {.secondary = weight * static_cast<double>(recipe->ticks) / ticks_per_second});
  for (int row = 0; row < std::ssize(graph.get_commodities()); ++row) {
    const RecipeGraph::Commodity& commodity = graph.get_commodities()[row];
    for (const int member : commodity.members) {
      const std::array terms{LinearProgram::Term{member, -1}, LinearProgram::Term{row, 1}};
      first_member_columns.try_emplace(row, program.add_column(terms, {}));
    }
    if (commodity.is_raw) program.add_column({row, 1}, {.primary = weight});
    // The surplus.
    if (commodity.members.empty()) program.add_column({row, -1}, {});
  }
}

}  // namespace millwright
