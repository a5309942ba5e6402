#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/temp_directory.hpp"

namespace millwright {

/// Sanitizers reserve and retain memory, so process size is not meaningful in sanitized builds.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

/// The timeout of every wait in tests. Tests never assert on it.
inline constexpr std::chrono::seconds test_timeout(is_sanitized ? 400 : 60);

/// Polls `condition` until it is true. Returns false after test_timeout.
inline bool wait_until(const auto& condition) {
  const auto deadline = std::chrono::steady_clock::now() + test_timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

/// Returns the path of the `millwright` executable, which is built in the same directory as the tests.
inline std::string get_program_path() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "millwright";
}

/// A child process that is killed when this object is destroyed or the creating thread exits.
class Process {
public:
  explicit Process(std::vector<std::string> command_line, std::string_view input = "") {
    const std::string input_path = temp_directory_ / "in";
    const std::string output_path = temp_directory_ / "out";
    write_file(input_path, input);
    std::vector<char*> arguments(command_line.size() + 1);
    for (size_t index = 0; index < command_line.size(); ++index)
      arguments[index] = command_line[index].data();
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open(input_path.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(output_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  Process(const Process&) = delete;
  ~Process() { terminate(SIGKILL); }

  pid_t get_pid() const { return pid_; }
  /// Returns the combined standard output and standard error so far.
  std::string read_output() const { return read_file(temp_directory_ / "out"); }
  bool wait_for_output(std::string_view text) const {
    return wait_until([&] { return read_output().find(text) != std::string::npos; });
  }

  bool is_running() {
    int status = 0;
    if (!exit_status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
      exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !exit_status_;
  }
  /// Returns the exit status in shell convention (128 + signal if killed), or -1 on timeout.
  int wait() {
    return wait_until([&] { return !is_running(); }) ? *exit_status_ : -1;
  }
  int terminate(int signal) {
    if (is_running()) kill(pid_, signal);
    return wait();
  }

private:
  TempDirectory temp_directory_;
  pid_t pid_;
  std::optional<int> exit_status_;
};

struct ProcessResult {
  int status;
  std::string output;
};

/// Runs `millwright ARGUMENTS...` to completion.
inline ProcessResult run_millwright(std::vector<std::string> arguments, std::string_view input = "") {
  arguments.insert(arguments.begin(), get_program_path());
  Process process(std::move(arguments), input);
  return {process.wait(), process.read_output()};
}

}  // namespace millwright
