#include "runtime/operator.h"

#include "core/text.h"

namespace weir {

void TaskContext::reject_as_too_large(size_t bytes, const Change& change,
                                      const plan::Shape& shape) {
    reject({.fault = Fault::Refusal,
            .cause = concat("the row takes ", bytes, " bytes, and one in a changelog or a ",
                            "repartition may take at most ", most_row_bytes_),
            .change = change,
            .shape = shape});
}

}  // namespace weir
