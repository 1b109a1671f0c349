#include "runtime/watermark.h"

#include <algorithm>

#include "runtime/settings.h"

namespace weir {

void LaneMark::save(Bytes& out) const {
    put_signed(out, time);
    out += static_cast<char>((idle ? 1 : 0) + (at_end ? 2 : 0) + (silence != 0 ? 4 : 0));
    if (silence != 0) {
        put_signed(out, silence);
    }
}

LaneMark LaneMark::load(ByteReader& in) {
    const int64_t time = in.signed_varint();
    const uint8_t flags = in.byte();
    return {.time = time,
            .idle = (flags & 1U) != 0,
            .at_end = (flags & 2U) != 0,
            .silence = (flags & 4U) != 0 ? in.signed_varint() : 0};
}

Watermark::Watermark(size_t lanes, BytesView saved, const Settings& settings, const Clock& clock)
    : clock_(clock),
      settle_ms_(std::min(settings.number(setting::idle_timeout),
                          2000 + settings.number(setting::commit_interval))) {
    if (!saved.empty()) {
        ByteReader in(saved);
        value_ = in.signed_varint();
        while (!in.empty()) {
            lanes_.push_back(LaneMark::load(in));
        }
        settling_until_ = clock.now() + settle_ms_;
    }
    lanes_.resize(std::max(lanes, lanes_.size()));
    doubted_.resize(lanes_.size());
}

void Watermark::report(size_t lane, LaneMark mark) {
    if (!mark.idle && lanes_[lane].idle && std::ranges::all_of(lanes_, &LaneMark::idle)) {
        settling_until_ = clock_.now() + settle_ms_;
    }
    mark.time = std::max(mark.time, lanes_[lane].time);
    lanes_[lane] = mark;
    recompute();
}

bool Watermark::refresh() {
    if (settling_until_ == no_time || clock_.now() < settling_until_) {
        return false;
    }
    settling_until_ = no_time;
    const int64_t before = value_;
    recompute();
    return value_ != before;
}

Bytes Watermark::save() const {
    Bytes out;
    put_signed(out, value_);
    for (const LaneMark& mark : lanes_) {
        mark.save(out);
    }
    return out;
}

int64_t Watermark::bound(bool heeds_doubts) const {
    int64_t lowest = end_of_time;
    int64_t highest = no_time;
    int64_t silence = end_of_time;
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
        const LaneMark& mark = lanes_[lane];
        highest = std::max(highest, mark.time);
        silence = std::min(silence, mark.silence);
        if (!mark.idle || settling_until_ != no_time || (heeds_doubts && doubted_[lane])) {
            lowest = std::min(lowest, mark.time);
        }
    }
    return highest == no_time ? no_time : std::min(lowest, add_time(highest, silence));
}

}  // namespace weir
