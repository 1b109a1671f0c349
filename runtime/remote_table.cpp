#include "runtime/remote_table.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "core/value_codec.h"

// The answer is a series of frames, each its size in eight bytes, its kind, and its contents. Only
// one that ends with an End is whole.
namespace weir {
namespace {

enum class Frame : uint8_t { Rows, End };

constexpr size_t size_bytes = 8;

void put_keys(Bytes& out, const std::vector<Bytes>& keys) {
    put_varint(out, keys.size());
    for (const Bytes& key : keys) {
        put_sized(out, key);
    }
}

std::vector<Bytes> read_keys(ByteReader& in) {
    std::vector<Bytes> keys;
    for (uint64_t left = in.varint(); left > 0; --left) {
        keys.emplace_back(in.sized());
    }
    return keys;
}

Bytes encode_request(const Query& query, const TableRequest& request) {
    Bytes out;
    put_sized(out, query.spec().id);
    put_varint(out, query.spec().incarnation);
    put_varint(out, request.columns.size());
    for (const plan::Origin& column : request.columns) {
        out += static_cast<char>(column.kind);
        put_varint(out, column.index);
    }
    put_varint(out, request.partitions.size());
    for (const Partition partition : request.partitions) {
        put_varint(out, number(partition));
    }
    const KeyBounds& bounds = request.bounds;
    put_sized(out, bounds.lowest);
    put_sized(out, bounds.past_highest);
    for (const plan::TimeRange& range : {bounds.window_start, bounds.window_end}) {
        put_signed(out, range.from);
        put_signed(out, range.to);
    }
    if (bounds.keys) {
        put_keys(out, *bounds.keys);
    }
    return out;
}

/// With no shape, the reader checks them.
std::vector<plan::Origin> read_columns(ByteReader& in, const plan::Shape* shape) {
    using Kind = plan::Origin::Kind;
    std::vector<plan::Origin> columns;
    for (uint64_t left = in.varint(); left > 0; --left) {
        const plan::Origin column{static_cast<Kind>(in.byte()), in.varint()};
        if (shape != nullptr &&
            ((column.kind == Kind::Key && column.index >= shape->key.size()) ||
             (column.kind == Kind::Value && column.index >= shape->row.size()))) {
            throw Error("the request names a column that the table does not have");
        }
        columns.push_back(column);
    }
    return columns;
}

KeyBounds read_bounds(ByteReader& in) {
    KeyBounds bounds{.lowest = Bytes(in.sized()), .past_highest = Bytes(in.sized())};
    bounds.window_start = {in.signed_varint(), in.signed_varint()};
    bounds.window_end = {in.signed_varint(), in.signed_varint()};
    if (!in.empty()) {
        bounds.keys = read_keys(in);
    }
    return bounds;
}

Bytes frame(Frame kind, BytesView contents) {
    Bytes out;
    put_big_endian(out, contents.size() + 1);
    out += static_cast<char>(kind);
    return out.append(contents);
}

/// Takes an answer in whatever parts it comes.
class AnswerReader {
public:
    AnswerReader(size_t width, const RowsVisitor& visit) : width_(width), visit_(visit) {}

    bool was_ended() const { return was_ended_; }
    MissingKeys take_missing() { return std::move(missing_); }

    bool read(BytesView part) {
        unread_ += part;
        ByteReader in(unread_);
        while (!was_ended_ && in.rest().size() >= size_bytes &&
               in.rest().size() - size_bytes >= ByteReader(in.rest()).big_endian()) {
            read_frame(ByteReader(in.take(in.big_endian())));
        }
        unread_.erase(0, unread_.size() - in.rest().size());
        return !was_ended_;
    }

private:
    void read_frame(ByteReader in) {
        if (static_cast<Frame>(in.byte()) == Frame::End) {
            missing_ = read_keys(in);
            return;
        }
        rows_.clear();
        while (!in.empty()) {
            rows_.push_back({.row = read_row(in, width_, arena_)});
        }
        was_ended_ = !visit_(rows_, arena_);
        arena_.reset();
    }

    size_t width_;
    const RowsVisitor& visit_;
    Bytes unread_;
    Arena arena_;
    std::vector<Change> rows_;
    MissingKeys missing_;
    bool was_ended_ = false;
};

}  // namespace

MissingKeys read_remote_table(Peers& peers, const std::string& url, const Query& query,
                              const TableRequest& request, const RowsVisitor& visit,
                              const std::function<bool()>& is_moot) {
    AnswerReader answer(request.columns.size(), visit);
    peers.call(url, {.route = request.place.process != nullptr ? state_route : table_route,
                     .request = encode_request(query, request),
                     .on_part = [&](BytesView part) { return answer.read(part); },
                     .longest_silence = std::chrono::seconds(30),
                     .is_moot = is_moot});
    MissingKeys missing = answer.take_missing();
    if (!missing && !answer.was_ended()) {
        throw Unavailable(
            concat("the server at ", url, ", which has a part of it, does not answer"));
    }
    return missing;
}

void answer_table_request(Board& board, BytesView request, bool of_processor,
                          const PeerReply& reply) {
    ByteReader in(request);
    const std::string id(in.sized());
    const std::shared_ptr<QueryRun> run = board.require(id, in.varint());
    const Query& query = run->query;
    const std::vector<plan::Origin> columns =
        read_columns(in, of_processor ? nullptr : &query.table_shape());
    TableRequest asked{.place = place_of(query, of_processor), .columns = columns};
    for (uint64_t left = in.varint(); left > 0; --left) {
        asked.partitions.push_back(query.checked_partition(asked.place.stage, in.varint()));
    }
    asked.bounds = read_bounds(in);

    std::unique_lock lock(board.mutex);
    const std::optional<TableView> view =
        view_table(board, *run, asked.place.stage, asked.partitions);
    if (!view) {
        throw Unavailable(explain_unreadable(board, *run, asked.place.stage, asked.partitions));
    }
    lock.unlock();

    constexpr size_t frame_bytes = size_t{32} * 1024;
    Bytes rows;
    const MissingKeys missing = read_table(query, *view, asked, [&](Changes changes, Arena&) {
        for (const Change& change : changes) {
            put_row(rows, {change.row, columns.size()});
        }
        return rows.size() < frame_bytes || reply(frame(Frame::Rows, std::exchange(rows, {})));
    });
    if (missing) {
        Bytes keys;
        put_keys(keys, *missing);
        reply((rows.empty() ? Bytes() : frame(Frame::Rows, rows)) + frame(Frame::End, keys));
    }
}

}  // namespace weir
