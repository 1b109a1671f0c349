#include "cli/load/load.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cli/display_text.h"
#include "cli/interrupt.h"
#include "cli/load/data_file.h"
#include "cli/load/destination.h"
#include "cli/load/inference.h"
#include "cli/load/progress_bar.h"
#include "cli/load/row_spool.h"
#include "core/text.h"
#include "parser/lexer.h"

namespace weir::cli::load {
namespace {

constexpr size_t most_bad_rows_shown = 20;

std::string label_of(const Job& job) {
    return job.path == "-" ? "standard input" : job.path;
}

DiskFile open_file(const Job& job) {
    try {
        return DiskFile::open(job.path);
    } catch (const Error& error) {
        throw Error(concat(label_of(job), ": ", error.what()));
    }
}

std::string create_statement(const Target& target, const std::string& topic,
                             const Options& options) {
    std::vector<std::string> columns;
    columns.reserve(target.columns.size());
    for (const Field& column : target.columns) {
        columns.push_back(concat("  ", sql_name(column.name), ' ', sql_type(column.type)));
    }
    // One partition keeps the file's order.
    std::string with = concat("KAFKA_TOPIC=", quote(topic, '\''),
                              ", VALUE_FORMAT='JSON', PARTITIONS=", options.partitions.value_or(1));
    if (!target.timestamp_column.empty()) {
        with += ", TIMESTAMP=" + quote(sql_name(target.timestamp_column), '\'');
    }
    return concat("CREATE STREAM ", sql_name(target.name), " (\n", join(columns, ",\n"),
                  "\n) WITH (", with, ");");
}

class Load {
public:
    Load(const OpenJob& job, const Options& options, net::Client& client, Console& console)
        : job_(&job), options_(&options), destination_(client), console_(&console) {}

    void run() {
        const std::optional<Target> existing = destination_.find(job_->source);
        try {
            read(existing);
            // From here on, Ctrl-C waits for the batch, so that the outcome is known.
            const InterruptWatch watch;
            if (!existing) {
                create();
            }
            check();
            write();
        } catch (const Interrupted& error) {
            throw Interrupted(give_up(error));
        } catch (const Error& error) {
            throw Error(give_up(error));
        }
        bar_.clear();
        console_->line(concat(
            "Loaded ", counted(written_, "row"), " into ", job_->source,
            skipped_ > 0 ? concat(", and skipped ", counted(skipped_, "bad row")) : "", '.'));
    }

private:
    void read(const std::optional<Target>& existing) {
        if (existing && (!options_->types.empty() || !options_->timestamp.empty() ||
                         !options_->topic.empty() || options_->partitions)) {
            note(concat(
                job_->source,
                " exists, so --type, --timestamp, --topic and --partitions have no effect."));
        }
        std::string_view stage = "Reading";
        const DataFile file(
            job_->file, *options_, existing ? existing->columns : std::span<const Field>(),
            {.note = [&](const std::string& text) { note(text); },
             .progress = [&](double fraction) { bar_.show(stage, fraction); },
             .bad_row = [&](size_t line, std::string_view cause) { refuse(line, cause); }});
        target_ = existing ? *existing : file.infer_target(job_->source);
        stage = "Converting";
        file.convert(target_, [&](size_t line, std::string_view row) { rows_.add(line, row); });
        require_a_good_row();
    }

    void create() {
        const std::string topic =
            options_->topic.empty() ? to_lower(job_->source) : options_->topic;
        const bool has_topic = destination_.has_topic(topic);
        if (has_topic && options_->topic.empty()) {
            throw Error(concat("there is no stream ", job_->source, ", but there is a topic ",
                               topic,
                               ", whose records would mix with the file's. Name that topic or "
                               "another with --topic."));
        }
        const std::string sql = create_statement(target_, topic, *options_);
        bar_.clear();
        console_->line(sql);
        destination_.execute(sql);
        undo_ =
            concat("DROP STREAM ", quote_name(job_->source), has_topic ? ";" : " DELETE TOPIC;");
    }

    /// Only the server knows what the source's format and topic take.
    void check() {
        std::optional<RowSpool> good;
        if (options_->skip_bad_rows) {
            good.emplace();
        }
        for_each_batch("Checking", [&](const Batch& batch) {
            std::vector<bool> is_refused(batch.lines.size());
            for (const auto& [row, cause] : destination_.check(job_->source, batch)) {
                refuse(batch.lines[row], cause);
                is_refused[row] = true;
            }
            if (!good) {
                return;
            }
            const std::vector<std::string_view> rows = split(batch.rows, '\n');
            for (size_t i = 0; i < batch.lines.size(); ++i) {
                if (!is_refused[i]) {
                    good->add(batch.lines[i], rows[i]);
                }
            }
        });
        if (good) {
            rows_ = std::move(*good);
        }
        require_a_good_row();
    }

    void write() {
        for_each_batch("Loading", [&](const Batch& batch) {
            undo_.clear();
            const size_t before = written_;
            try {
                destination_.write(job_->source, batch, written_);
            } catch (const Error&) {
                doubtful_ =
                    std::pair(batch.lines[std::min(written_ - before, batch.lines.size() - 1)],
                              batch.lines.back());
                throw;
            }
            last_line_ = batch.lines.back();
        });
    }

    void for_each_batch(std::string_view stage, const std::function<void(const Batch&)>& take) {
        size_t done = 0;
        rows_.for_each([&](const Batch& batch) {
            if (InterruptWatch::is_interrupted()) {
                throw Interrupted("interrupted.");
            }
            bar_.show(stage, static_cast<double>(done) / static_cast<double>(rows_.size()));
            take(batch);
            done += batch.lines.size();
        });
    }

    void refuse(size_t line, std::string_view cause) {
        if (!options_->skip_bad_rows) {
            has_bad_row_ = true;
            throw Error(concat("line ", line, ": ", cause));
        }
        if (++skipped_ <= most_bad_rows_shown) {
            note(concat("line ", line, " is skipped: ", cause));
        } else if (skipped_ == most_bad_rows_shown + 1) {
            note("more bad rows are skipped, and only counted.");
        }
    }

    void require_a_good_row() const {
        if (rows_.size() == 0 && skipped_ > 0) {
            throw Error("every row is bad.");
        }
    }

    void note(const std::string& text) {
        bar_.clear();
        console_->problem(concat("Note: ", job_->label, ": ", text));
    }

    /// The error, and what it leaves behind.
    std::string give_up(const Error& error) {
        bar_.clear();
        std::string message = concat(job_->label, ": ", error.what(), '\n');
        if (doubtful_) {
            return concat(message, "Loaded ", counted(written_, "row"), ". Those on lines ",
                          doubtful_->first, " to ", doubtful_->second,
                          " may have been loaded too, and no later one was.");
        }
        if (written_ > 0) {
            return concat(message, "Loaded ", counted(written_, "row"), ", up to line ", last_line_,
                          '.');
        }
        message += "Nothing was loaded.";
        message += has_bad_row_ ? " To load the good rows, add --skip-bad-rows." : "";
        try {
            if (!undo_.empty()) {
                destination_.execute(undo_);
                message += " The new stream is dropped again.";
            }
        } catch (const Error& failure) {
            message += concat(" The new stream could not be dropped: ", failure.what());
        }
        return message;
    }

    const OpenJob* job_;
    const Options* options_;
    Destination destination_;
    Console* console_;
    ProgressBar bar_;
    Target target_;
    RowSpool rows_;
    /// Takes back the stream that was created, while no row may be in it.
    std::string undo_;
    bool has_bad_row_ = false;
    size_t skipped_ = 0;
    size_t written_ = 0;
    uint64_t last_line_ = 0;
    /// The first and last line of the rows that the server did not answer for.
    std::optional<std::pair<uint64_t, uint64_t>> doubtful_;
};

}  // namespace

OpenJob::OpenJob(const Job& job)
    : source(source_name(job.source)), label(label_of(job)), file(open_file(job)) {}

void load_file(const OpenJob& job, const Options& options, net::Client& client, Console& console) {
    Load(job, options, client, console).run();
}

std::string source_name(std::string_view written) {
    const Token token = Lexer(written).next();
    const bool is_quoted = token.kind == TokenKind::QuotedName && token.text == written;
    return is_quoted ? unquote(written) : to_upper(written);
}

}  // namespace weir::cli::load
