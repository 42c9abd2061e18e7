// With the timers compiled out, their classes link to no proftune.
#define PROFTUNE_NO_TIMERS
#include <proftune.hpp>
#include <sstream>

int main() {
    const proftune::Timers timers("app");
    const proftune::Timer solve = timers.timer("solve");
    const proftune::Average size = timers.average(solve, "size");
    proftune::Scope running(solve);
    PROFTUNE_TIME_IN("halo", "MPI");
    solve.set_group("IO");
    proftune::Timers::global().set_metadata("cells", "8");
    size.add(3);
    std::ostringstream stream;
    stream << timers << timers.render();
    return solve.read().calls || size.read().count || !stream.str().empty();
}
