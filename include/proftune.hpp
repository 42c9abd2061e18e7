// proftune for C++17: owning types, spans and exceptions over proftune.h, which is the reference. MIT or Apache-2.0.
//
// Each object is a move-only class, and its calls are methods. A call that fails throws proftune::Error.
// result() lends the C result struct for as long as the object lives unchanged; arrays.hpp makes ranges of its arrays.
// proftune/hdf5.hpp is not included here, since it needs your hdf5.h.
#ifndef PROFTUNE_HPP
#define PROFTUNE_HPP

#include "proftune/advice.hpp"
#include "proftune/arrays.hpp"
#include "proftune/explanation.hpp"
#include "proftune/flow.hpp"
#include "proftune/repacking.hpp"
#include "proftune/runs.hpp"
#include "proftune/settings.hpp"
#include "proftune/timers.hpp"
#include "proftune/trial.hpp"
#include "proftune/tuning.hpp"

#endif
