#include "server/metrics_page.h"

#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

#include "core/memory_budget.h"
#include "core/metrics.h"

namespace weir {
namespace {

double seconds_of(timeval time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

/// Under the names that Prometheus's own clients give them.
void write_process(MetricsPage& page) {
    std::ifstream pages("/proc/self/statm");
    double mapped = 0;
    double resident = 0;
    if (pages >> mapped >> resident) {
        page.gauge({"process_resident_memory_bytes", "The memory that the server holds."}, {},
                   resident * static_cast<double>(sysconf(_SC_PAGESIZE)));
    }
    if (rusage usage{}; getrusage(RUSAGE_SELF, &usage) == 0) {
        page.counter({"process_cpu_seconds_total", "The server's user and system CPU time."}, {},
                     seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
    }
}

}  // namespace

std::string metrics_page(Node& node) {
    MetricsPage page;
    node.engine->write_metrics(page);
    write_process(page);
    page.gauge({"weir_memory_limit_bytes", "The memory that the server keeps within."}, {},
               static_cast<double>(memory_limit()));
    return page.text();
}

}  // namespace weir
