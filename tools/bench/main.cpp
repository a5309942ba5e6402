// Google Benchmark's default main exits with 0 even when a benchmark reports an error.

#include <benchmark/benchmark.h>

namespace {

class CheckingReporter : public benchmark::ConsoleReporter {
public:
  CheckingReporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) all_passed &= !run.error_occurred;
    ConsoleReporter::ReportRuns(runs);
  }

  bool all_passed = true;
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  CheckingReporter reporter;
  return benchmark::RunSpecifiedBenchmarks(&reporter) > 0 && reporter.all_passed ? 0 : 1;
}
