// How the state of a machine is named and colored, in the scene and in the panels.

import { colors } from "./colors";
import type { AssemblyOutline, Structure, Subject } from "./protocol";

export interface StatusStyle {
  label: string;
  color: string;
}

/** By the `reason` of `view machines`. */
export const reasonStyles: Record<string, StatusStyle> = {
  no_inputs: { label: "no inputs", color: colors.starved },
  no_room: { label: "output full", color: colors.blocked },
  no_power: { label: "no power", color: colors.fault },
  no_demand: { label: "no demand", color: colors.off },
  switched_off: { label: "switched off", color: colors.off },
  requirement_unmet: { label: "requirement unmet", color: colors.fault },
  no_assembly: { label: "no assembly", color: colors.unformed },
  not_formed: { label: "partial or dormant", color: colors.unformed },
};

export const unformedStyle: StatusStyle = { label: "unformed", color: colors.unformed };

export function getReasonStyle(reason: string): StatusStyle {
  return reasonStyles[reason] ?? { label: reason.replaceAll("_", " "), color: colors.fault };
}

export function getStatusStyle({ status, state, reason }: Subject): StatusStyle {
  if (status === "running") return { label: "running", color: colors.running };
  if (status === "formed") return { label: state, color: colors.formed };
  if (reason === "not_formed") return { label: state, color: colors.unformed };
  return getReasonStyle(reason ?? "stopped");
}

/** Returns the assemblies that contain `structure`, innermost first. */
export function listEnclosingAssemblies(structure: Structure): AssemblyOutline[] {
  const assemblies: AssemblyOutline[] = [];
  for (let assembly = structure.assembly; assembly; assembly = assembly.parent) assemblies.push(assembly);
  return assemblies;
}

/** A member that has no recipes of its own shows the status of the innermost assembly that has. */
export function getStructureStyle(structure: Structure): StatusStyle {
  const subjects = [structure, ...listEnclosingAssemblies(structure)];
  return getStatusStyle(subjects.find(({ status }) => status !== "formed") ?? structure);
}
