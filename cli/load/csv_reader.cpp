#include "cli/load/csv_reader.h"

#include <algorithm>
#include <utility>

#include "cli/display_text.h"
#include "cli/load/csv_records.h"
#include "core/text.h"

namespace weir::cli::load {
namespace {

class CsvReader final : public RowReader {
public:
    CsvReader(Chunks chunks, const CsvLayout& layout, const Options& options)
        : records_(std::move(chunks), layout.delimiter, !options.no_quotes),
          layout_(&layout),
          options_(&options) {}

    std::optional<Cell> next() override {
        if (!std::exchange(has_started_, true)) {
            records_.skip_to(layout_->line);
            if (!options_->no_header) {
                records_.next();
            }
        }
        if (!records_.next()) {
            return std::nullopt;
        }
        const std::span<const std::string_view> fields = records_.fields();
        check_shape(fields);
        cells_.clear();
        for (size_t i = 0; i < layout_->names.size(); ++i) {
            if (const std::string& name = layout_->names[i]; !name.empty()) {
                cells_.push_back(
                    {fields[i].empty() ? Cell::Kind::Null : Cell::Kind::Text, name, fields[i]});
            } else if (!fields[i].empty() && !options_->ignore_unknown_columns) {
                throw Ambiguity(concat(excerpt(fields[i]), " is in column ", i + 1,
                                       ", which has no name in the header. Name every column with "
                                       "--columns, or add --ignore-unknown-columns."));
            }
        }
        return Cell{.kind = Cell::Kind::Object, .first = cells_.data(), .count = cells_.size()};
    }

    size_t line() const override { return records_.line(); }

private:
    void check_shape(std::span<const std::string_view> fields) const {
        const std::vector<std::string>& names = layout_->names;
        while (fields.size() > names.size() && fields.back().empty()) {
            fields = fields.first(fields.size() - 1);
        }
        if (fields.size() != names.size()) {
            throw DataError(concat("the row has ", counted(fields.size(), "field"), " for ",
                                   counted(names.size(), "column"), '.', advice()));
        }
        if (names.size() > 1 && std::ranges::equal(fields, names)) {
            throw DataError("the row repeats the header.");
        }
    }

    /// When the first row does not fit, the header is as likely to be wrong.
    std::string advice() const {
        if (!cells_.empty() || options_->no_header) {
            return {};
        }
        return concat(" If line ", layout_->line,
                      " is not the whole header, see --header-line, --columns and --delimiter.");
    }

    CsvRecords records_;
    const CsvLayout* layout_;
    const Options* options_;
    std::vector<Cell> cells_;
    bool has_started_ = false;
};

}  // namespace

std::unique_ptr<RowReader> make_csv_reader(Chunks chunks, const CsvLayout& layout,
                                           const Options& options) {
    return std::make_unique<CsvReader>(std::move(chunks), layout, options);
}

}  // namespace weir::cli::load
