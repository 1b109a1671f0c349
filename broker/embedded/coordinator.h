#pragma once

#include <map>
#include <mutex>
#include <string>

#include "broker/embedded/cleaner.h"
#include "broker/embedded/log.h"

namespace weir::embedded {

/// Decides who may commit. A transactional id or a group has one holder: whoever took it last.
/// No holder outlives the process, so none of this is stored. Any thread may call it.
class Coordinator {
public:
    Coordinator(Log& log, Cleaner& cleaner) : log_(log), cleaner_(cleaner) {}

    std::unique_ptr<Writer> make_writer(const WriterOptions& options);
    std::unique_ptr<Membership> join(GroupOptions options);
    /// Waits for the commit that is under way. Nothing else of a transaction is ever in the log.
    void await_commit();

private:
    class LogWriter;
    class Member;

    Log& log_;
    Cleaner& cleaner_;
    /// Held through each commit, so that whoever takes over finds it done.
    std::mutex commit_mutex_;
    uint64_t last_epoch_ = 0;
    std::map<std::string, uint64_t> writer_epochs_;
    std::map<std::string, uint64_t> group_epochs_;
    /// Held through members' callbacks, which may commit.
    std::mutex member_mutex_;
    std::map<std::string, Member*> members_;
};

}  // namespace weir::embedded
