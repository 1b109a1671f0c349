#include "core/bytes.h"

#include "core/error.h"

namespace weir {

Bytes prefix_end(BytesView prefix) {
    Bytes end(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
    if (!end.empty()) {
        end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
    }
    return end;
}

void ByteReader::truncated() {
    throw StorageError("stored data is damaged: it ends in the middle of a value");
}

}  // namespace weir
