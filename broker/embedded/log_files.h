#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/bytes.h"

namespace weir::embedded {

/// Changes that are applied together or not at all.
class Edit {
public:
    Edit();
    ~Edit();
    Edit(const Edit&) = delete;
    Edit& operator=(const Edit&) = delete;

    /// The value is `head` and then `tail`.
    void put(BytesView key, BytesView head, BytesView tail = {});
    void erase(BytesView key);
    /// Only frees the space: scans may go on seeing the range, so nobody may look there again.
    void discard(BytesView from, BytesView to);

private:
    friend class LogFiles;
    struct State;
    std::unique_ptr<State> state_;
};

enum class Durability : uint8_t { Synced, Eventual };

/// The RocksDB under the embedded log. Any thread may call it. Failures throw StorageError.
class LogFiles {
public:
    /// Throws Error if another server has the folder open.
    explicit LogFiles(const std::string& folder);
    ~LogFiles();
    LogFiles(const LogFiles&) = delete;
    LogFiles& operator=(const LogFiles&) = delete;

    /// An edit that has thrown is not applied, unless the server ends before a later one succeeds.
    /// A full disk stops edits only for as long as it is full, and never stops scans.
    void apply(const Edit& edit, Durability durability);
    /// Visits the keys from `from` to just before `to`, until `visit` returns false. That must not
    /// apply an edit.
    void scan(BytesView from, BytesView to,
              const std::function<bool(BytesView key, BytesView value)>& visit) const;
    /// Removes the files that hold nothing but discarded keys of this range.
    void reclaim(BytesView from, BytesView to);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace weir::embedded
