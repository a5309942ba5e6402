#pragma once

#include "machine/job.hpp"

namespace millwright {

void write_job_rows(RowWriter& writer, Pos core, const Job& job);

/// Calls `visit(core, job)` for each job of a save that was written after tick `now`.
void read_job_rows(RowReader& reader, int64_t now, const std::function<void(Pos, Job)>& visit);

}  // namespace millwright
