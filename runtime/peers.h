#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace weir {

struct PeerCall {
    std::string_view route;
    Bytes request;
    /// Takes the answer as it arrives, and may wait. Returning false ends the call.
    std::function<bool(BytesView part)> on_part;
    /// The call fails if the other server says nothing for this long.
    std::chrono::milliseconds longest_silence{5000};
    /// Asked several times a second, if it is given. True ends the call.
    std::function<bool()> is_moot;
};

/// The way to the other servers of the service. Any thread may call it.
class Peers {
public:
    virtual ~Peers() = default;

    /// Where they reach this server. Empty if it does not listen.
    virtual const std::string& own_url() const = 0;

    /// The other server answers once it has every statement that this one has. False if the caller
    /// ended the call. Throws Unavailable with the cause, also for a refusal.
    virtual bool call(const std::string& url, const PeerCall& call) = 0;

    /// For an answer that is short.
    Bytes ask(const std::string& url, std::string_view route, Bytes request,
              std::chrono::milliseconds longest) {
        Bytes answer;
        const auto keep = [&](BytesView part) {
            answer += part;
            return true;
        };
        call(url, {route, std::move(request), keep, longest});
        return answer;
    }
};

}  // namespace weir
