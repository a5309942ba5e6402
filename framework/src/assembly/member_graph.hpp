#pragma once

#include <functional>
#include <map>
#include <vector>

#include "assembly/structure.hpp"
#include "core/containers.hpp"
#include "graph/graph.hpp"

namespace millwright::linking {

/// Members in unspecified order. One appears once for each connection that links it.
using LinkedMembers = SmallVector<Structure*, 8>;

/// The connected components of the members of all assemblies of one definition.
///
/// A proximity connection can link every pair of members, so the graph stores only a number of links that is
/// linear in the member count. Both ends of an omitted link are marked. After a split, the marked members of
/// the smaller fragments are searched for links that join the fragments again.
class MemberGraph {
public:
  /// One vertex of each component of one assembly.
  using Components = std::map<Graph::Component, Graph::Vertex>;
  /// Returns the members of the same assembly that are linked to its argument.
  using LinkQuery = std::function<LinkedMembers(const Structure&)>;

  bool empty() const { return graph_.get_vertex_count() == 0; }
  /// `section` is the key of a section that contains part of `member`, and affects only performance.
  void add_member(Structure& member, Pos section, const LinkedMembers& neighbours, Components& components);
  /// The results of `find_linked_members` may still include `member`.
  void remove_member(Structure& member, const LinkQuery& find_linked_members, Components& components);
  /// Returns the members with no path of links to `start`, oldest first. The cost depends only on their
  /// number.
  std::vector<Structure*> list_unreachable_members(const Structure& start,
                                                   const Components& components) const;

private:
  bool is_same_component(Graph::Vertex a, Graph::Vertex b) const {
    return graph_.get_component(a) == graph_.get_component(b);
  }
  void add_edge(Graph::Vertex a, Graph::Vertex b, Components& components);

  Graph graph_;
  /// Indexed by vertex.
  std::vector<Structure*> members_;
};

}  // namespace millwright::linking
