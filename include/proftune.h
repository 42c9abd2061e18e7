// proftune: makes scientific programs faster from their own measurements. MIT or Apache-2.0.
// Generated from the Rust sources by cbindgen; do not edit.
//
// A first program:
//
//     #include <proftune.h>
//     int main(int argc, char **argv) {
//         proftune_trial *trial;
//         const proftune_trial_result *result;
//         if (argc != 2 || proftune_trial_open(argv[1], NULL, &trial) != PROFTUNE_OK) {
//             fprintf(stderr, "%s\n", argc != 2 ? "name a profile" : proftune_last_error());
//             return 1;
//         }
//         proftune_trial_get(trial, &result);
//         printf("%zu threads, %zu events\n", result->thread_count, result->event_count);
//         proftune_trial_free(trial);
//         return 0;
//     }
//
// LINKING
// With CMake, find_package(proftune), FetchContent or add_subdirectory, then link proftune::proftune or
// proftune::static. Without it, pkg-config --cflags --libs proftune. The library does not link to HDF5:
// proftune_hdf5.h applies settings with your own copy. C++17 has proftune.hpp. A program built against this header
// runs with every later release.
//
// NAMES
// A call is proftune_OBJECT_VERB. Its arguments go object, inputs, options, outputs. The verbs mean one thing each:
//     _new, _open      make an object, from nothing or from a path
//     _copy            make your own of one that is borrowed
//     _get             lend the object's figures, as its proftune_OBJECT_result
//     _render          give what the command prints, in a proftune_form
//     _write, _report  store the object, or its HTML page, whole or not at all, and never over another kind of file
//     _free            take the object back
// Enumerations and flags that you pass are ints, and are checked. Strings are UTF-8, and paths are bytes.
//
// OWNERSHIP
// An object given through a `T **` is yours until you pass it to its _free, which accepts NULL. It does not depend on
// the objects that it was made from, so free them in any order. Only timers and averages belong to their
// proftune_timers. Whatever comes through a `const T **`, and all that it points to, is borrowed: it lasts until the
// object that lent it is changed or freed. Text given through a `char **` goes back to proftune_string_free. Calls
// copy what they keep of your strings and arrays.
//
// OPTIONS
// NULL means all defaults. Otherwise zero the struct, set `size` to its sizeof, then set what you need. Later
// releases may add fields at the end of option and result structs, so never copy the latter by size.
//
// ERRORS
// A call that can fail returns a proftune_status, and leaves the reason in proftune_last_error(), which is the calling
// thread's own. A failed call leaves the objects that it would have given NULL. A NULL argument is an error unless the
// call says otherwise. No call prints unasked. A profile, a recording or a result that does not fit in the memory that
// the process may have is PROFTUNE_ERROR_MEMORY, and the process can go on. That takes a few MiB to spare: with less,
// or if other threads use them up meanwhile, a small allocation can still abort. A limit that the kernel enforces by
// killing, as a cgroup's is, gives no call the chance to fail.
//
// THREADS
// Any thread may make any call. Threads may share an object for the calls that take it as const; a call that takes it
// without const, and _free, must have it alone. Long calls work on threads of their own, but run your progress
// callback on yours. Thread cancellation and floating-point traps are suspended during a call, its callbacks included.
// Calls that run a program wait for it themselves: do not ignore SIGCHLD, or reap children that are not your own.

#ifndef PROFTUNE_H
#define PROFTUNE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define PROFTUNE_VERSION_MAJOR 0
#define PROFTUNE_VERSION_MINOR 1
#define PROFTUNE_VERSION_PATCH 0

// `incr_mode`: the limit never grows at the end of an epoch.
#define PROFTUNE_INCR_OFF 0

// `incr_mode`: the limit grows after an epoch with a low hit rate.
#define PROFTUNE_INCR_THRESHOLD 1

// `flash_incr_mode`: a large entry never raises the limit.
#define PROFTUNE_FLASH_INCR_OFF 0

// `flash_incr_mode`: a large entry raises the limit at once.
#define PROFTUNE_FLASH_INCR_ADD_SPACE 1

// `decr_mode`: the limit never shrinks.
#define PROFTUNE_DECR_OFF 0

// `decr_mode`: the limit shrinks by a factor after an epoch with a high hit rate.
#define PROFTUNE_DECR_THRESHOLD 1

// `decr_mode`: every epoch evicts the entries that went unused, and the limit follows.
#define PROFTUNE_DECR_AGE_OUT 2

// `decr_mode`: ages entries out, but only after an epoch with a high hit rate.
#define PROFTUNE_DECR_AGE_OUT_WITH_THRESHOLD 3

// `metadata_write_strategy`: rank 0 writes all metadata.
#define PROFTUNE_WRITE_PROCESS_0_ONLY 0

// `metadata_write_strategy`: the ranks share the writing.
#define PROFTUNE_WRITE_DISTRIBUTED 1

// The slots of a histogram. Counts up to 64 have their own; slot 65 is 65 to 128, slot 66 is 129 to 256, and so on.
#define PROFTUNE_FLOW_SLOTS 100

// For `proftune_trial_sort_events`, in place of a thread's index: the sum over them all.
#define PROFTUNE_ALL_THREADS -1

// How a call ended. Later releases may add kinds of failure.
typedef enum proftune_status {
  PROFTUNE_OK = 0,
  // A NULL pointer, a number out of range, or an unknown name.
  PROFTUNE_ERROR_ARGUMENT = 1,
  // A configuration that HDF5 would refuse.
  PROFTUNE_ERROR_CONFIG = 2,
  // A file could not be read or written.
  PROFTUNE_ERROR_IO = 3,
  // A file's contents are damaged, or not of the expected kind.
  PROFTUNE_ERROR_FORMAT = 4,
  // The program could not be started, failed, or gave the recorder nothing to record.
  PROFTUNE_ERROR_PROGRAM = 5,
  // No call returns this.
  PROFTUNE_ERROR_NEEDS_PREPARE = 6,
  // The progress callback asked to stop.
  PROFTUNE_ERROR_CANCELLED = 7,
  // A fault in proftune, or a lack of threads.
  PROFTUNE_ERROR_INTERNAL = 8,
  // A timer was stopped that is not the innermost running one.
  PROFTUNE_ERROR_ORDER = 9,
  // A function was profiled with another control-flow graph.
  PROFTUNE_ERROR_STALE = 10,
  // The data does not fit in the memory that the process may have.
  PROFTUNE_ERROR_MEMORY = 11,
} proftune_status;

// What a long call is doing.
typedef enum proftune_stage {
  // Running the program once, to record it or apply settings.
  PROFTUNE_STAGE_RUNNING = 0,
  // Packing a recording, or replaying it.
  PROFTUNE_STAGE_REPLAYING = 1,
  // Trying configurations or layouts in the model.
  PROFTUNE_STAGE_SEARCHING = 2,
  // Rerunning the program under the best of them.
  PROFTUNE_STAGE_PROVING = 3,
  // Reading a profile's files.
  PROFTUNE_STAGE_READING = 4,
  // Working through a trial's values.
  PROFTUNE_STAGE_ANALYSING = 5,
  // Writing a file in its new layout. The steps are hundredths.
  PROFTUNE_STAGE_REWRITING = 6,
  // Comparing that with the original. The steps are hundredths.
  PROFTUNE_STAGE_VERIFYING = 7,
} proftune_stage;

// Where a flow profile's counts come from.
typedef enum proftune_flow_source {
  // `proftune_flow_add`.
  PROFTUNE_FLOW_COMPILER = 0,
  // A --coverage build, which has no paths, histograms or sizes.
  PROFTUNE_FLOW_COVERAGE = 1,
  PROFTUNE_FLOW_TRACED = 2,
} proftune_flow_source;

// What real runs say of the best settings.
typedef enum proftune_verdict {
  // There were none, so the result is a prediction.
  PROFTUNE_VERDICT_PREDICTED = 0,
  PROFTUNE_VERDICT_FASTER = 1,
  // They take less memory, and are not slower unless a memory limit asks for that.
  PROFTUNE_VERDICT_LEANER = 2,
  // They gain too little to matter, or there were none that could be used.
  PROFTUNE_VERDICT_NO_GAIN = 3,
  // The runs were too few or too noisy to tell.
  PROFTUNE_VERDICT_INCONCLUSIVE = 4,
} proftune_verdict;

// How a replay compares with the real cache.
typedef enum proftune_self_check {
  // The configuration was not the recorded one, or the real state was not recorded.
  PROFTUNE_SELF_CHECK_UNCHECKED = 0,
  // Limit, bytes, entries and hit rate all equal the real library's.
  PROFTUNE_SELF_CHECK_EXACT = 1,
  PROFTUNE_SELF_CHECK_DIFFERS = 2,
} proftune_self_check;

// What an event measures. Only timers and phases hold time that no other event holds.
typedef enum proftune_event_kind {
  PROFTUNE_EVENT_TIMER = 0,
  PROFTUNE_EVENT_PHASE = 1,
  // "a => b": the part of b that ran under a.
  PROFTUNE_EVENT_CALL_PATH = 2,
  PROFTUNE_EVENT_SAMPLE = 3,
  PROFTUNE_EVENT_SAMPLE_CONTEXT = 4,
  PROFTUNE_EVENT_UNWIND = 5,
  PROFTUNE_EVENT_PARAMETER = 6,
  // A summary or shortened path that TAU's reader made from other events.
  PROFTUNE_EVENT_DERIVED = 7,
  PROFTUNE_EVENT_USER_EVENT = 8,
} proftune_event_kind;

// Which of an event's values is meant. The numbers are PerfExplorer's.
typedef enum proftune_value_type {
  PROFTUNE_INCLUSIVE = 0,
  PROFTUNE_EXCLUSIVE = 1,
  PROFTUNE_CALLS = 2,
  PROFTUNE_SUBROUTINES = 3,
  PROFTUNE_USEREVENT_NUMEVENTS = 4,
  PROFTUNE_USEREVENT_MAX = 5,
  PROFTUNE_USEREVENT_MIN = 6,
  PROFTUNE_USEREVENT_MEAN = 7,
  PROFTUNE_USEREVENT_SUMSQR = 8,
  // The next three name the figures of a `proftune_pair`. A trial does not hold them.
  PROFTUNE_CORRELATION = 9,
  PROFTUNE_SLOPE = 10,
  PROFTUNE_INTERCEPT = 11,
  // A metadata field, named in the event's place.
  PROFTUNE_METADATA = 12,
} proftune_value_type;

// What a metric measures, whichever counter the machine had for it.
typedef enum proftune_metric_role {
  // A clock, or failing that a count of cycles.
  PROFTUNE_METRIC_TIME = 0,
  PROFTUNE_METRIC_FLOATING_POINT = 1,
  PROFTUNE_METRIC_INSTRUCTIONS = 2,
  PROFTUNE_METRIC_L1_ACCESS = 3,
  PROFTUNE_METRIC_L1_MISS = 4,
  PROFTUNE_METRIC_L2_ACCESS = 5,
  PROFTUNE_METRIC_L2_MISS = 6,
  PROFTUNE_METRIC_L3_ACCESS = 7,
  PROFTUNE_METRIC_L3_MISS = 8,
  PROFTUNE_METRIC_TLB_MISS = 9,
  PROFTUNE_METRIC_CYCLES = 10,
} proftune_metric_role;

// What to write a trial as.
typedef enum proftune_trial_format {
  // A new folder of profile.N.C.T files, within MULTI__ folders if there are several metrics.
  PROFTUNE_TRIAL_TAU = 0,
  PROFTUNE_TRIAL_PPK = 1,
  PROFTUNE_TRIAL_CSV = 2,
  PROFTUNE_TRIAL_JSON = 3,
  // Stacks for a flame graph, summed over threads.
  PROFTUNE_TRIAL_FOLDED = 4,
  PROFTUNE_TRIAL_PPROF = 5,
  PROFTUNE_TRIAL_SPEEDSCOPE = 6,
} proftune_trial_format;

// How a `_render` call prints a result: as the command does, or as it does with --json or --csv.
typedef enum proftune_form {
  // Fitted to `width` columns. With 0, names are never shortened.
  PROFTUNE_FORM_TEXT = 0,
  PROFTUNE_FORM_JSON = 1,
  PROFTUNE_FORM_CSV = 2,
} proftune_form;

// How to sort the events.
typedef enum proftune_order {
  // The greatest total first; for values that do not add up, such as ratios, the greatest mean.
  PROFTUNE_ORDER_TOTAL = 0,
  PROFTUNE_ORDER_IMBALANCE = 1,
  PROFTUNE_ORDER_NAME = 2,
} proftune_order;

// Something that a profile may lack. The first eight are PerfExplorer's data types; its CLASSPATH means call paths.
typedef enum proftune_need {
  PROFTUNE_NEED_NOTHING = -1,
  PROFTUNE_NEED_CALL_PATHS = 0,
  PROFTUNE_NEED_FLOATING_POINT = 1,
  PROFTUNE_NEED_INSTRUCTIONS = 2,
  PROFTUNE_NEED_TIME = 3,
  PROFTUNE_NEED_L1_ACCESSES = 4,
  PROFTUNE_NEED_L1_MISSES = 5,
  PROFTUNE_NEED_L2_ACCESSES = 6,
  PROFTUNE_NEED_L2_MISSES = 7,
  PROFTUNE_NEED_L3_ACCESSES = 8,
  PROFTUNE_NEED_L3_MISSES = 9,
  PROFTUNE_NEED_TLB_MISSES = 10,
  PROFTUNE_NEED_CYCLES = 11,
  PROFTUNE_NEED_MESSAGE_SIZES = 12,
  PROFTUNE_NEED_IO_SIZES = 13,
} proftune_need;

typedef enum proftune_field_type {
  PROFTUNE_FIELD_NUMBER = 0,
  PROFTUNE_FIELD_TEXT = 1,
  // Its `number` is 0 or 1.
  PROFTUNE_FIELD_FLAG = 2,
} proftune_field_type;

// What to write settings as.
typedef enum proftune_language {
  // A configuration file.
  PROFTUNE_LANGUAGE_TOML = 0,
  // A function that sets a file access list, as C and C++.
  PROFTUNE_LANGUAGE_C = 1,
  // A function that opens a file with h5py.
  PROFTUNE_LANGUAGE_PYTHON = 2,
  // A module that sets a file access list.
  PROFTUNE_LANGUAGE_FORTRAN = 3,
  // A class that sets a file access list with bytedeco's HDF5.
  PROFTUNE_LANGUAGE_JAVA = 4,
} proftune_language;

// A running average. It belongs to its `proftune_timers`.
typedef struct proftune_average proftune_average;

// What changed between two runs, or two sets of repeated runs.
typedef struct proftune_comparison proftune_comparison;

// The strongest correlations.
typedef struct proftune_correlations proftune_correlations;

// Where a run's time and memory went, and why.
typedef struct proftune_explanation proftune_explanation;

// The facts as they were at one moment.
typedef struct proftune_fact_list proftune_fact_list;

// The facts that rules work on.
typedef struct proftune_facts proftune_facts;

// What the rules made of some facts.
typedef struct proftune_findings proftune_findings;

// The control-flow profiles of a program's functions.
typedef struct proftune_flow proftune_flow;

// A function's control-flow graph, and how often each part of it ran.
typedef struct proftune_flow_function proftune_flow_function;

// One path, decoded from its number.
typedef struct proftune_flow_path proftune_flow_path;

// A program's calls to HDF5, and what it asked of its caches.
typedef struct proftune_recording proftune_recording;

// What came of looking for a better layout.
typedef struct proftune_repacking proftune_repacking;

// The outcome of replaying a recording under one configuration.
typedef struct proftune_replay proftune_replay;

// The built-in rules, and any that were added to them.
typedef struct proftune_rules proftune_rules;

// The runs of a folder.
typedef struct proftune_runs proftune_runs;

// How a series of runs scales.
typedef struct proftune_scaling proftune_scaling;

// Values for some of HDF5's settings, and sections of the same for some files and datasets. A setting left out keeps
// the value that the program would have had.
typedef struct proftune_settings proftune_settings;

// How each event's value is spread across the threads.
typedef struct proftune_statistics proftune_statistics;

// A trial's costliest events.
typedef struct proftune_summary proftune_summary;

// One named timer. It belongs to its `proftune_timers`.
typedef struct proftune_timer proftune_timer;

// An overall timer, with any number of named timers and averages. Threads may share it, and all that it gives.
typedef struct proftune_timers proftune_timers;

// One run's measurements: threads by events by metrics. It never changes. Times are in microseconds.
typedef struct proftune_trial proftune_trial;

// Takes values in any order. Threads, events and metrics come into being when first named.
typedef struct proftune_trial_builder proftune_trial_builder;

// What the tuner found.
typedef struct proftune_tuning proftune_tuning;

// One report from a long call, valid during the callback.
typedef struct proftune_progress {
  enum proftune_stage stage;
  // The process that is running now, for a caller that passes signals on; otherwise 0.
  int process_id;
  // The steps of this stage that are finished.
  uint64_t done;
  // The steps in this stage, or 0 if that is not known.
  uint64_t total;
  // A sentence that the user should see, such as how often the program is about to run; otherwise NULL.
  const char *notice;
} proftune_progress;

// Called on the calling thread, several times a second. Anything but 0 cancels the call. It must not throw or jump.
typedef int (*proftune_progress_callback)(const struct proftune_progress *progress, void *data);

// Options for `proftune_trial_advise`, `proftune_trial_report` and `proftune_flow_report`. The last uses only
// `rules` and `samples`.
typedef struct proftune_report_options {
  // `sizeof(proftune_report_options)`.
  size_t size;
  // For the advice; NULL means the built-in ones.
  const struct proftune_rules *rules;
  // That of the pictures, and if it is a clock of the advice. NULL means time, or else the first metric.
  const char *metric;
  // What starting and stopping a timer costs; with 0 it is estimated.
  double timer_cost_seconds;
  proftune_progress_callback on_progress;
  void *progress_data;
  // For a flow report: a profile of the optimised build, by which to rank the advice; or NULL.
  const struct proftune_trial *samples;
} proftune_report_options;

// One finding, with the figures behind it.
typedef struct proftune_advice {
  // The kind of finding, as a stable name such as "cache_entry_too_large".
  const char *rule;
  const char *subject;
  const char *message;
  // The seconds by which the run could be shorter, or NaN where that cannot be estimated.
  double gain_seconds;
  const char *const *evidence_names;
  const double *evidence_values;
  size_t evidence_count;
} proftune_advice;

// What the rules needed and the profile lacked.
typedef struct proftune_data_needed {
  // The rules that could not run.
  const char *const *not_possible;
  size_t not_possible_count;
  // The variables for a run that would let them, each as NAME=VALUE.
  const char *const *environment;
  size_t environment_count;
  // The `proftune_need` of the first flag that is set.
  int data_type;
  bool call_paths;
  bool floating_point;
  bool instructions;
  bool time;
  bool l1_accesses;
  bool l1_misses;
  bool l2_accesses;
  bool l2_misses;
  bool l3_accesses;
  bool l3_misses;
  bool tlb_misses;
  bool cycles;
  bool message_sizes;
  bool io_sizes;
  // The command for such a run, where the profiler takes no variables; or NULL.
  const char *command;
  // A processor counts few things at once, so each of these is one more run: a NAME=VALUE to change, or a command.
  const char *const *further_runs;
  size_t further_run_count;
} proftune_data_needed;

// One of the costliest routines. Shares are of the run, from 0 to 1.
typedef struct proftune_hot_spot {
  const char *event;
  double share;
  // The commonest samples in it.
  const char *const *sample_names;
  const double *sample_shares;
  size_t sample_count;
  // What its hardware counters show, such as "instructions_per_cycle".
  const char *const *counter_names;
  const double *counter_values;
  size_t counter_count;
} proftune_hot_spot;

// The account of a run. Its four parts are shares of all the threads' time, and add up to 1.
typedef struct proftune_overview {
  const char *metric;
  // The longest thread's time, or NaN if the metric is a counter.
  double seconds;
  // The costliest first.
  const struct proftune_hot_spot *const *hot_spots;
  size_t hot_spot_count;
  double compute;
  double communication;
  double io;
  double idle;
  // The product of the next two, as the POP method defines them. With one thread, all three are NaN.
  double parallel_efficiency;
  double load_balance;
  double communication_efficiency;
} proftune_overview;

typedef struct proftune_findings_result {
  // The most valuable first.
  const struct proftune_advice *const *advice;
  size_t advice_count;
  const struct proftune_data_needed *data_needed;
  // NULL unless the facts are of a trial that measured anything.
  const struct proftune_overview *overview;
} proftune_findings_result;

// The samples of all threads. Without any, the figures are NaN. This struct will not grow.
typedef struct proftune_average_reading {
  uint64_t count;
  double mean;
  double min;
  double max;
  // With n - 1.
  double standard_deviation;
} proftune_average_reading;

// Options for `proftune_compare`.
typedef struct proftune_comparison_options {
  // `sizeof(proftune_comparison_options)`.
  size_t size;
  // NULL means time, or else the first metric that all runs have.
  const char *metric;
  // For the advice; NULL means the built-in ones.
  const struct proftune_rules *rules;
  // How many events to list; 0 means all.
  size_t top;
  // Points to the fraction by which the total may grow before `failed` is set, or is NULL.
  const double *fail_above;
} proftune_comparison_options;

// One event's exclusive value before and after: the mean over threads, and over repeated runs.
typedef struct proftune_change {
  const char *event;
  double before;
  double after;
  // From Welch's t-test; NaN unless each side has two runs or more.
  double p_value;
  // At 5%, allowing for the number of events; false without a p-value.
  bool significant;
  bool is_new;
  bool has_vanished;
} proftune_change;

typedef struct proftune_comparison_result {
  const char *metric;
  // The longest thread's time; for a counter, the mean over threads.
  const struct proftune_change *total;
  // By the size of the change, either way.
  const struct proftune_change *const *events;
  size_t event_count;
  const struct proftune_advice *const *advice;
  size_t advice_count;
  // The total grew by more than was allowed, and not, as far as repeated runs can tell, by chance.
  bool failed;
} proftune_comparison_result;

// The configuration of one file's metadata cache: HDF5's `H5AC_cache_config_t`, byte for byte.
//
// The cache has a current size limit, which moves between `min_size` and `max_size`. Sizes count entries as they are
// in the file; in memory they take 2 to 21 times as much. An epoch is a run of `epoch_length` accesses.
typedef struct proftune_cache_config {
  // The version of this struct. Always 1.
  int version;
  // Prints a line on stdout for every epoch, saying whether the limit moved and why.
  bool rpt_fcn_enabled;
  // Starts a text trace of every cache operation, in `trace_file_name`.
  bool open_trace_file;
  // Ends the trace of an open file. Opening a file with this set fails.
  bool close_trace_file;
  // The trace's path: 1 to 1024 bytes when `open_trace_file` is set. Under MPI, `.RANK` is appended.
  char trace_file_name[1025];
  // When false, the cache keeps everything and ignores its limit. All three modes must then be off.
  bool evictions_enabled;
  // Sets the limit to `initial_size`. Otherwise it stays, within `min_size` and `max_size`; a new cache has 4 MiB.
  bool set_initial_size;
  // The limit to start from, in bytes: `min_size` to `max_size`.
  size_t initial_size;
  // The share of the limit, 0 to 1, to keep free or clean by writing dirty entries early.
  double min_clean_fraction;
  // The most that the limit may grow to, in bytes: `min_size` to 128 MiB. Equal to `min_size`, it stops all resizing.
  size_t max_size;
  // The least that the limit may shrink to, in bytes: 1 KiB to `max_size`.
  size_t min_size;
  // The accesses between two decisions to resize: 100 to 1,000,000. Short epochs react sooner, on less evidence.
  long epoch_length;
  // How the limit grows at the end of an epoch: off (0) or threshold (1).
  int incr_mode;
  // A full cache grows after an epoch whose hit rate is under this: 0 to 1, and under `upper_hr_threshold`.
  double lower_hr_threshold;
  // The factor by which the limit grows: at least 1.
  double increment;
  // Caps each epoch's growth at `max_increment`.
  bool apply_max_increment;
  // The most that one epoch adds to the limit, in bytes. Any value; 0 stops growth.
  size_t max_increment;
  // Whether a large entry that does not fit raises the limit at once: off (0) or add_space (1).
  int flash_incr_mode;
  // Such an entry raises the limit by the missing bytes times this: 0.1 to 10.
  double flash_multiple;
  // An entry counts as large above this share of the limit: 0.1 to 1.
  double flash_threshold;
  // How the limit shrinks: off (0), threshold (1), age_out (2) or age_out_with_threshold (3).
  int decr_mode;
  // Modes 1 and 3 shrink only after an epoch whose hit rate is over this: at most 1, and in mode 3 at least 0.
  double upper_hr_threshold;
  // The factor by which mode 1 shrinks the limit: 0 to 1.
  double decrement;
  // Caps each epoch's shrinking at `max_decrement`.
  bool apply_max_decrement;
  // The most that one epoch takes from the limit, in bytes. Any value; 0 stops shrinking.
  size_t max_decrement;
  // Modes 2 and 3 evict an entry that went unused for this many epochs: 1 to 10.
  int epochs_before_eviction;
  // Leaves `empty_reserve` free when modes 2 and 3 shrink the limit.
  bool apply_empty_reserve;
  // The share of the new limit to leave free: 0 to 1.
  double empty_reserve;
  // Under MPI, the ranks write and synchronise after dirtying this many bytes: 512 to 32 MiB.
  size_t dirty_bytes_threshold;
  // Under MPI, who writes: process_0_only (0) or distributed (1).
  int metadata_write_strategy;
} proftune_cache_config;

// One value of one event, or one metadata field, across threads. This struct will not grow.
typedef struct proftune_series {
  const char *event;
  // In options, NULL means time. In results it is "" for the types without one, and "METADATA" for a field.
  const char *metric;
  // A `proftune_value_type`.
  int value_type;
} proftune_series;

// Options for `proftune_trial_correlate`.
typedef struct proftune_correlation_options {
  // `sizeof(proftune_correlation_options)`.
  size_t size;
  // A list that ends with NULL. None means time, or else the first metric.
  const char *const *metrics;
  // Each a `proftune_value_type`. None means exclusive values and numeric metadata.
  const int *value_types;
  size_t value_type_count;
  // With one of these, that series is paired with each of the others. With both, the result is their one pair.
  const struct proftune_series *baseline;
  const struct proftune_series *comparison;
  // Leaves out the events with less than this fraction of the run's time.
  double min_share;
  // How many pairs to list; 0 means 20, and SIZE_MAX all.
  size_t top;
  proftune_progress_callback on_progress;
  void *progress_data;
  // 1 correlates ranks. The line is still fitted to the values.
  int spearman;
  // 1 keeps the pairs within one event, and the call paths that only repeat an event.
  int trivial;
} proftune_correlation_options;

// Two series across threads. A figure that is undefined, as for a constant series, is NaN.
//
// The line gives the comparison from the baseline. But a metadata field, which is the comparison, is the line's x.
typedef struct proftune_pair {
  const struct proftune_series *baseline;
  const struct proftune_series *comparison;
  // The threads on which both are known.
  size_t threads;
  double correlation;
  double slope;
  double intercept;
  // Two-sided, and multiplied by the number of pairs tested (Bonferroni).
  double p_value;
  double p_uncorrected;
} proftune_pair;

typedef struct proftune_correlations_result {
  // By absolute correlation.
  const struct proftune_pair *const *pairs;
  size_t pair_count;
  uint64_t pairs_tested;
  // The series that have no correlation, being the same on every thread.
  const struct proftune_series *const *constant;
  size_t constant_count;
  // The series left out of a search of all pairs because some thread's value is unknown or not finite.
  const struct proftune_series *const *incomplete;
  size_t incomplete_count;
} proftune_correlations_result;

// Options for `proftune_explain` and `proftune_recording_explain`.
typedef struct proftune_explain_options {
  // `sizeof(proftune_explain_options)`.
  size_t size;
  // Applied to the program, such as `accelerate`. NULL changes nothing. A recording runs nothing, and ignores them.
  const struct proftune_settings *settings;
  proftune_progress_callback on_progress;
  void *progress_data;
  // 1 sends what the program prints to stderr. A recording runs nothing, and ignores it.
  int stdout_to_stderr;
  // Must be 0.
  int reserved;
} proftune_explain_options;

// Seconds, by where they were spent.
typedef struct proftune_time_split {
  // In filters, such as compression.
  double codec;
  // In the system's calls that open, read and write files.
  double storage;
  // In the rest of HDF5.
  double library;
  // In the program, and in bindings such as h5py and netCDF.
  double outside;
} proftune_time_split;

// The peak resident memory of one process in bytes, and the parts of it that are HDF5's.
typedef struct proftune_memory_use {
  uint64_t peak;
  uint64_t chunk_caches;
  // What reads and writes took for themselves, beyond the program's buffers.
  uint64_t transfers;
  // What other calls took, mostly for metadata caches and open objects.
  uint64_t metadata;
  // What the identifiers that were never closed took.
  uint64_t identifiers;
} proftune_memory_use;

// One file, over all its opens and all processes.
typedef struct proftune_file_cost {
  // As the program first gave it, or the whole path if that would be ambiguous.
  const char *path;
  // A creation counts too.
  uint64_t opens;
  // It includes the time of the file's datasets.
  double seconds;
} proftune_file_cost;

// One dataset, over all its opens and all processes.
typedef struct proftune_dataset_cost {
  // The path of its file.
  const char *path;
  // A name with a `*` stands for a series of datasets past the limit, and `*` alone also for those with no name.
  const char *name;
  // A creation counts too.
  uint64_t opens;
  uint64_t reads;
  uint64_t writes;
  // What the reads and writes selected.
  uint64_t bytes_wanted;
  // The raw data that HDF5 fetched or sent for them, before compression.
  uint64_t bytes_moved;
  // The sum of `time`. Without a call log it is the cache model's estimate, and `time` is all 0.
  double seconds;
  const struct proftune_time_split *time;
  // Where its transfers take most time, as for a site. This and the rest are empty if they are not known.
  const char *location;
  const uint64_t *shape;
  size_t dimension_count;
  // "compact", "contiguous", "chunked" or "virtual".
  const char *layout;
  // The lengths of a chunk. There are none in the other layouts.
  const uint64_t *chunk;
  size_t chunk_dimension_count;
  // Such as "H5T_IEEE_F32LE".
  const char *element_type;
  // Such as "shuffle" and "deflate 4".
  const char *const *filters;
  size_t filter_count;
} proftune_dataset_cost;

// One place in the program from which it calls HDF5.
typedef struct proftune_site_cost {
  // FILE:LINE. Without debug information it is a function's name, or else the program's.
  const char *location;
  // The HDF5 function that takes most time there.
  const char *function;
  // Exact where the program calls HDF5 itself, and sampled behind a binding.
  uint64_t calls;
  double seconds;
} proftune_site_cost;

// One process that opened a file.
typedef struct proftune_process_cost {
  const char *host;
  const char *program;
  const struct proftune_time_split *time;
  // Its peak resident memory, in bytes.
  uint64_t peak_memory;
  // Its rank in an MPI job, or -1.
  int rank;
} proftune_process_cost;

// A stretch of the run.
typedef struct proftune_time_slice {
  // In seconds from the start of the first process that opened a file.
  double start;
  // Its length.
  double seconds;
  // What all processes spent in HDF5 during it.
  const struct proftune_time_split *time;
} proftune_time_slice;

// The chunks that the accelerator dealt with in one way.
typedef struct proftune_accelerator_share {
  // What it did, such as "cache", or why it left them to HDF5, such as "other_filter".
  const char *outcome;
  // The same in words.
  const char *description;
  // Their size before compression.
  uint64_t bytes;
  // 1 or 0.
  int is_accelerated;
} proftune_accelerator_share;

// The files, datasets, sites and processes each have the costliest first.
typedef struct proftune_explanation_result {
  // The length of the whole run, without the cost of recording it.
  double wall_seconds;
  // Summed over processes. NULL for a recording with no call log, which also has no sites, processes or advice.
  const struct proftune_time_split *time;
  // It describes the process with the highest peak.
  const struct proftune_memory_use *memory;
  const struct proftune_file_cost *const *files;
  size_t file_count;
  const struct proftune_dataset_cost *const *datasets;
  size_t dataset_count;
  const struct proftune_site_cost *const *sites;
  size_t site_count;
  const struct proftune_process_cost *const *processes;
  size_t process_count;
  // The run in equal slices.
  const struct proftune_time_slice *const *timeline;
  size_t slice_count;
  // What became of the chunks that went through filters, the largest share first. Without the accelerator, none.
  const struct proftune_accelerator_share *const *acceleration;
  size_t share_count;
  // The wall time that the accelerator would save a run that went without it, or 0 if that is too little to speak of.
  double accelerator_gain;
  // The causes and their cures, by the time or memory at stake.
  const struct proftune_advice *const *advice;
  size_t advice_count;
  // What the explanation lacks, and how to get it.
  const char *const *warnings;
  size_t warning_count;
  // The program's exit status, as a shell gives it, or -1 if that is not known.
  int exit_status;
} proftune_explanation_result;

// A field of a fact. This struct will not grow.
typedef struct proftune_field {
  const char *name;
  // A `proftune_field_type`.
  int field_type;
  double number;
  const char *text;
} proftune_field;

typedef struct proftune_fact {
  // What rules match on, such as "event".
  const char *kind;
  // No other fact has it. Such as "event/MPI_Wait()".
  const char *name;
  const struct proftune_field *fields;
  size_t field_count;
} proftune_fact;

typedef struct proftune_fact_list_result {
  // In the order asserted.
  const struct proftune_fact *const *facts;
  size_t fact_count;
} proftune_fact_list_result;

// Options for `proftune_trial_open`, `proftune_runs_open` and `proftune_flow_open`.
typedef struct proftune_open_options {
  // `sizeof(proftune_open_options)`.
  size_t size;
  proftune_progress_callback on_progress;
  void *progress_data;
  // 1 loads what is whole where a file is cut short or damaged; `left_out` then lists the rest. Not for flow.
  int salvage;
  // Keeps the struct free of padding; leave it 0.
  int reserved;
} proftune_open_options;

// Options for `proftune_run`, `proftune_record` and `proftune_record_calls`.
typedef struct proftune_run_options {
  // `sizeof(proftune_run_options)`.
  size_t size;
  // Applied to every HDF5 file that the program opens. NULL changes nothing.
  const struct proftune_settings *settings;
  proftune_progress_callback on_progress;
  void *progress_data;
  // 1 sends what the program prints to stderr.
  int stdout_to_stderr;
  // Must be 0.
  int reserved;
} proftune_run_options;

// A function that merging left out, because its counts are for other code.
typedef struct proftune_flow_stale {
  const char *name;
  const char *file;
  uint64_t hash;
  uint64_t expected_hash;
} proftune_flow_stale;

typedef struct proftune_flow_result {
  size_t function_count;
  const struct proftune_flow_stale *const *stale;
  size_t stale_count;
  // Why some counts are missing or may be wrong.
  const char *const *warnings;
  size_t warning_count;
  enum proftune_flow_source source;
} proftune_flow_result;

// A way from one block to another. This struct will not grow.
typedef struct proftune_flow_edge {
  size_t from;
  size_t to;
} proftune_flow_edge;

// What is not known is -1.
typedef struct proftune_flow_block {
  const uint32_t *lines;
  size_t line_count;
  int64_t instructions;
  // The number of its immediate dominator.
  int64_t dominator;
  int has_call;
} proftune_flow_block;

// A natural loop. A trip is an execution of its header, and an iteration is a trip that got past the test at its top.
typedef struct proftune_flow_loop {
  size_t header;
  // The number of the loop around it, or -1.
  int64_t parent;
  const size_t *blocks;
  size_t block_count;
  // The numbers of the edges that leave it.
  const size_t *exits;
  size_t exit_count;
  // Totals over the whole profile.
  uint64_t entries;
  uint64_t trips;
  uint64_t iterations;
  // The entries in each of `PROFTUNE_FLOW_SLOTS` slots, or NULL if they were not counted.
  const uint64_t *trip_histogram;
  const uint64_t *iteration_histogram;
  // Its size in the profiled build, or -1.
  int64_t instructions;
  // The unroll count that the profiled build already used, or -1.
  int64_t unroll;
  // 0 if it is not known.
  uint32_t line;
} proftune_flow_loop;

// A cycle that can be entered at several of its blocks.
typedef struct proftune_flow_region {
  const size_t *blocks;
  size_t block_count;
} proftune_flow_region;

typedef struct proftune_flow_function_result {
  // The symbol, demangled.
  const char *name;
  const char *symbol;
  const char *file;
  // It changes when the blocks or edges do.
  uint64_t hash;
  const struct proftune_flow_block *const *blocks;
  const uint64_t *block_counts;
  size_t block_count;
  const struct proftune_flow_edge *edges;
  const uint64_t *edge_counts;
  size_t edge_count;
  // The paths that ran, the most frequent first.
  const uint64_t *path_numbers;
  const uint64_t *path_counts;
  size_t path_count;
  // Paths are numbered from 0 up to this.
  uint64_t possible_paths;
  // The runs of rare paths that are not listed, and of parts of paths.
  uint64_t unlisted_paths;
  uint64_t partial_paths;
  // Each before those inside it.
  const struct proftune_flow_loop *const *loops;
  size_t loop_count;
  const struct proftune_flow_region *const *irreducible_regions;
  size_t irreducible_region_count;
  // A smallest set of edges whose counts give all the others.
  const size_t *edges_to_count;
  size_t edges_to_count_count;
  // The edges that end a path.
  const size_t *cut_edges;
  size_t cut_edge_count;
  // Where flow is not conserved.
  const size_t *unbalanced_blocks;
  size_t unbalanced_block_count;
  // 0 if it is not known.
  uint32_t line;
  // False if paths were not counted.
  bool has_paths;
} proftune_flow_function_result;

typedef struct proftune_flow_path_result {
  // With the cut edge that ends it, if one does.
  const size_t *edges;
  size_t edge_count;
  // Without the block after a cut edge, which starts the next path.
  const size_t *blocks;
  size_t block_count;
  const uint32_t *lines;
  size_t line_count;
} proftune_flow_path_result;

// Options for `proftune_profile_record`.
typedef struct proftune_profile_record_options {
  // `sizeof(proftune_profile_record_options)`.
  size_t size;
  proftune_progress_callback on_progress;
  void *progress_data;
  // perf's names of the counters to sample, ending with NULL. NULL takes the usual ones that the machine has.
  const char *const *events;
  // The proftune command, which mpirun or srun is made to start for each rank. NULL looks for it in PATH.
  const char *command;
  // The samples in each second that a thread runs. 0 means 397.
  int rate;
  // 1 sends what the program prints to stderr.
  int stdout_to_stderr;
} proftune_profile_record_options;

// Options for `proftune_repack`. By default, whatever read the original can read the new file.
typedef struct proftune_repack_options {
  // `sizeof(proftune_repack_options)`.
  size_t size;
  // Of programs that read the file. The layout has to suit them all, and the program that is given.
  const struct proftune_recording *const *recordings;
  size_t recording_count;
  // The new file's size, divided by the original's, at most. 0 means 1.25.
  double max_size_ratio;
  proftune_progress_callback on_progress;
  void *progress_data;
  // A shell command that resets what the program changes, or NULL. It allows reruns that cannot be contained.
  const char *prepare;
  // The pairs of runs that judge the new file, 2 to 100. With 0, more are added while the result is open.
  uint64_t runs;
  // No rerun goes on once this much time has passed since the call began. 0 sets no limit.
  double budget_seconds;
  // 1 allows lossless filters that the file does not have, as far as the program can load them.
  int any_filter;
  // 1 writes the format of HDF5 1.10, which older releases cannot read.
  int newer_format;
  // 1 sends what the recorded run prints to stderr. What the reruns print is never shown.
  int stdout_to_stderr;
  // Must be 0.
  int reserved;
} proftune_repack_options;

// A selection that takes longer to read from the new layout, when nothing is cached.
typedef struct proftune_slower_access {
  // Its length along each dimension.
  const uint64_t *selection;
  size_t dimension_count;
  // Its new time, divided by its old.
  double slowdown;
} proftune_slower_access;

// One dataset's old and new layout. A chunk has no dimensions if the layout is contiguous.
typedef struct proftune_new_layout {
  const char *name;
  const uint64_t *shape;
  size_t dimension_count;
  const uint64_t *chunk;
  size_t chunk_dimension_count;
  const uint64_t *old_chunk;
  size_t old_chunk_dimension_count;
  // Such as "shuffle" and "deflate 4".
  const char *const *filters;
  size_t filter_count;
  const char *const *old_filters;
  size_t old_filter_count;
  // What would create it this way, in the terms of the program that reads it.
  const char *const *source_arguments;
  size_t source_argument_count;
  // Other ways of reading it that the model expects to suffer, the worst first.
  const struct proftune_slower_access *const *slower;
  size_t slower_count;
} proftune_new_layout;

// The median of several real runs under one configuration.
typedef struct proftune_measurement {
  uint64_t reads;
  double cpu_seconds;
  double wall_seconds;
  // The peak resident memory of the largest process, in bytes.
  uint64_t peak_rss;
} proftune_measurement;

typedef struct proftune_repacking_result {
  // NULL if the new file was written.
  const char *why_not_written;
  // Those that have another layout in the new file, the one that gains most first.
  const struct proftune_new_layout *const *datasets;
  size_t dataset_count;
  uint64_t bytes_before;
  // 0 if nothing was written.
  uint64_t bytes_after;
  // The time to write the new file, compare it with the original, and get it onto the disk.
  double rewrite_seconds;
  // The runs after which the time saved has paid for that, or 0 if none is saved.
  uint64_t break_even_runs;
  // How many times as fast the model expects the recorded programs to be, taken together.
  double predicted_speedup;
  // The time on the original, divided by that on the new file, with its 99% interval. All are 1 without reruns.
  double speedup;
  double speedup_low;
  double speedup_high;
  // This and the next are NULL without reruns.
  const struct proftune_measurement *measured_baseline;
  const struct proftune_measurement *measured_repacked;
  // The pairs of runs that the verdict rests on.
  uint64_t runs;
  // What else to know, such as why the program was not rerun.
  const char *const *warnings;
  size_t warning_count;
  enum proftune_verdict verdict;
} proftune_repacking_result;

// Options for `proftune_recording_replay`.
typedef struct proftune_replay_options {
  // `sizeof(proftune_replay_options)`.
  size_t size;
  // Laid over the program's own configuration. NULL replays the configuration that was recorded.
  const struct proftune_settings *settings;
  proftune_progress_callback on_progress;
  void *progress_data;
} proftune_replay_options;

// The work that a cache did for one type of entry, or for all.
typedef struct proftune_cache_counts {
  // HDF5's number for the type, or -1 for all.
  int entry_type;
  const char *entry_type_name;
  uint64_t misses;
  // The misses on entries that the cache had held before.
  uint64_t reloads;
  uint64_t bytes_read;
  uint64_t writes;
  uint64_t bytes_written;
  // The most bytes held at once.
  uint64_t peak_size;
} proftune_cache_counts;

// A cache at one moment. The counts run from the file's opening. This struct will not grow.
typedef struct proftune_cache_sample {
  uint64_t accesses;
  uint64_t misses;
  uint64_t writes;
  uint64_t bytes_read;
  // The size limit.
  uint64_t max_size;
  // The bytes held.
  uint64_t cur_size;
} proftune_cache_sample;

// What one file's cache did between its opening and its close.
typedef struct proftune_file_replay {
  const char *path;
  uint64_t accesses;
  const struct proftune_cache_counts *total;
  const struct proftune_cache_counts *const *by_type;
  size_t type_count;
  const struct proftune_cache_sample *timeline;
  size_t sample_count;
  // The next four are the state just before the close, as `H5Fget_mdc_size` and `H5Fget_mdc_hit_rate` give it.
  uint64_t final_max_size;
  uint64_t final_cur_size;
  uint64_t final_entries;
  double final_hit_rate;
  enum proftune_self_check self_check;
  // Of the process in an MPI job, or -1.
  int rank;
} proftune_file_replay;

// The raw data that moved between the file and the chunk caches. Sizes are before compression.
typedef struct proftune_chunk_counts {
  uint64_t reads;
  // The chunks that were read at all: the fewest reads that any cache could make.
  uint64_t first_reads;
  uint64_t writes;
  uint64_t bytes_read;
  uint64_t bytes_written;
} proftune_chunk_counts;

// What one dataset's chunk cache did.
typedef struct proftune_dataset_replay {
  const char *path;
  const char *name;
  // The lengths of a chunk.
  const uint64_t *chunk;
  size_t dimension_count;
  // What the program's reads selected.
  uint64_t bytes_wanted;
  const struct proftune_chunk_counts *counts;
  // Of the process in an MPI job, or -1.
  int rank;
  bool is_filtered;
} proftune_dataset_replay;

typedef struct proftune_replay_result {
  // In order of closing.
  const struct proftune_file_replay *const *files;
  size_t file_count;
  // The lines of HDF5's trace that the recording stands for.
  uint64_t events;
  // The estimated peak memory of one process's caches.
  uint64_t resident_bytes;
  const struct proftune_dataset_replay *const *datasets;
  size_t dataset_count;
  // The ranks of an MPI job that left no recording.
  const uint32_t *missing_ranks;
  size_t missing_rank_count;
} proftune_replay_result;

// Options for `proftune_scale`.
typedef struct proftune_scaling_options {
  // `sizeof(proftune_scaling_options)`.
  size_t size;
  // NULL means time, or else the first metric that all runs have.
  const char *metric;
  // For the advice; NULL means the built-in ones.
  const struct proftune_rules *rules;
  // How many events to list; 0 means all.
  size_t top;
  // The size to predict for; 0 means four times the largest run's.
  size_t target;
  // 1 if the problem grows with the ranks, so that the ideal is a constant time.
  int weak;
  // Keeps the struct free of padding; leave it 0.
  int reserved;
  // A numeric metadata field that gives each run's size in place of its ranks; or NULL.
  const char *over;
} proftune_scaling_options;

// The runs of one size, against those of the smallest.
typedef struct proftune_scaling_point {
  // Threads, if all runs have the same number of ranks.
  size_t ranks;
  size_t runs;
  double time;
  // For a problem of fixed size.
  double speedup;
  double efficiency;
  // For a problem that grows with the ranks.
  double weak_speedup;
  double weak_efficiency;
  // The ranks, or the value of the field that the runs differ in.
  double size;
} proftune_scaling_point;

// The model base * base_term(p) + coefficient * term(p), and what it predicts at the target.
typedef struct proftune_fit {
  // "constant", "1/p", "1/sqrt(p)", "log p", "p", "p log p", "p^2" or "p^3". Logarithms are to base 2.
  const char *term;
  double coefficient;
  // "constant" or "1/p".
  const char *base_term;
  double base;
  // The typical distance of a measurement from the model, as a fraction of it.
  double error;
  double predicted;
  // The 95% intervals of all the models that the measurements cannot rule out.
  double low;
  double high;
  // Of the sum of all events' predictions.
  double share;
  // The model follows the measurements, and its range is narrow enough to act on.
  bool supported;
} proftune_fit;

// One event across the sizes.
typedef struct proftune_growth {
  const char *event;
  // For each point, the mean over threads of its exclusive value.
  const double *values;
  // NULL with fewer than three sizes.
  const struct proftune_fit *fit;
} proftune_growth;

// The whole run's time at the target, with its range.
typedef struct proftune_predicted_total {
  double time;
  double low;
  double high;
  // Supported fits make up most of it.
  bool supported;
} proftune_predicted_total;

typedef struct proftune_scaling_result {
  const char *metric;
  size_t target;
  // From the smallest.
  const struct proftune_scaling_point *const *points;
  size_t point_count;
  // By their predicted value.
  const struct proftune_growth *const *events;
  size_t event_count;
  const struct proftune_advice *const *advice;
  size_t advice_count;
  // Those of the run that took least time.
  size_t best_ranks;
  // NULL with fewer than three sizes.
  const struct proftune_predicted_total *prediction;
} proftune_scaling_result;

// A setting as `H5Pset` takes it for a file access list.
typedef struct proftune_property {
  // It is never freed. NULL past the last property.
  const char *name;
  // The bytes of `value` that count. `H5Pget_size` must give the same.
  size_t size;
  // It holds the value's bytes from its own first byte on, so pass its address.
  uint64_t value;
} proftune_property;

// Options for `proftune_trial_statistics`.
typedef struct proftune_statistics_options {
  // `sizeof(proftune_statistics_options)`.
  size_t size;
  // Fractions from 0 to 1. None means the quartiles.
  const double *quantiles;
  size_t quantile_count;
  // How many events to list; 0 means all.
  size_t top;
  // A `proftune_order`.
  int order;
  // 1 leaves out the threads that never called an event. By default they count as 0, where values add up.
  int called_only;
  // 1 divides the variance by n, and not by n - 1.
  int population;
  // 1 lists call paths too. They repeat the values of the events that they end in.
  int call_paths;
} proftune_statistics_options;

// A timer, call path, sample or user event.
typedef struct proftune_event {
  const char *name;
  // Its place, from 0, in the order that the events were first seen.
  size_t id;
  enum proftune_event_kind kind;
  // TAU stopped measuring it, so its values are lower bounds.
  bool throttled;
  const char *const *groups;
  size_t group_count;
  // Its source file, or NULL if the name gives no location. A number that the name lacks is 0.
  const char *file;
  uint32_t line;
  uint32_t column;
  uint32_t end_line;
  uint32_t end_column;
} proftune_event;

// One event's value across threads, with times in microseconds. Values that are not finite are left out.
typedef struct proftune_event_statistics {
  const struct proftune_event *event;
  // The threads that the figures cover, and those of them that called the event.
  size_t threads;
  size_t threads_called;
  double total;
  double mean;
  double variance;
  double standard_deviation;
  double min;
  // The index of the first thread with that value.
  size_t min_thread;
  double max;
  size_t max_thread;
  // The maximum less the mean: what the slowest thread would save if all had the same share.
  double imbalance;
  // One for each of the result's fractions.
  const double *quantiles;
} proftune_event_statistics;

typedef struct proftune_statistics_result {
  // NULL for the types that have none.
  const char *metric;
  const double *fractions;
  size_t quantile_count;
  const struct proftune_event_statistics *const *events;
  size_t event_count;
  // "microseconds" for a time, where the advice and the timers have seconds; NULL for a count.
  const char *unit;
} proftune_statistics_result;

// Options for `proftune_trial_summarize`.
typedef struct proftune_summary_options {
  // `sizeof(proftune_summary_options)`.
  size_t size;
  // NULL means time, or else the first metric.
  const char *metric;
  // How many events to list; 0 means all.
  size_t top;
} proftune_summary_options;

// One event's sums over all threads.
typedef struct proftune_top_event {
  const struct proftune_event *event;
  double exclusive_sum;
  double inclusive_sum;
  // NaN if the profile counts no calls of it.
  double calls_sum;
} proftune_top_event;

typedef struct proftune_summary_result {
  const char *metric;
  // The exclusive values of all timers and phases on all threads: each unit once.
  double total;
  // The events that are not call paths, by their summed exclusive value.
  const struct proftune_top_event *const *top;
  size_t top_count;
} proftune_summary_result;

// Options for `proftune_timers_new_with`.
typedef struct proftune_timers_options {
  // `sizeof(proftune_timers_options)`.
  size_t size;
  // In place of the wall clock: nanoseconds that never run backwards. Any thread may call it. It must not use timers.
  uint64_t (*clock)(void *data);
  void *clock_data;
  // 1 measures each thread's CPU time too, which costs a system call at each start and stop.
  int cpu_time;
  // Keeps the struct free of padding; leave it 0.
  int reserved;
} proftune_timers_options;

// One timer's figures. This struct will not grow.
typedef struct proftune_timer_reading {
  // Those still running too.
  uint64_t calls;
  // Recursion counts once.
  double inclusive_seconds;
  double exclusive_seconds;
  // NaN unless CPU time was asked for.
  double inclusive_cpu_seconds;
  double exclusive_cpu_seconds;
  // On some thread.
  bool running;
} proftune_timer_reading;

typedef struct proftune_runs_result {
  const struct proftune_trial *const *trials;
  size_t trial_count;
} proftune_runs_result;

// Which part of a trial to keep. Each list ends with NULL; no list sets no condition.
//
// A pattern is a whole name or just the routine's, in any letter case, with * for any text and ? for one character.
typedef struct proftune_select_options {
  // `sizeof(proftune_select_options)`.
  size_t size;
  // Keeps the events and user events that match one of these patterns.
  const char *const *events;
  // Drops those that match one of these.
  const char *const *exclude;
  // Keeps the events in one of these groups, and no user events.
  const char *const *groups;
  // Ranks, as in "0-3,7", or NODE.CONTEXT.THREAD with ranges or a star for each; or NULL.
  const char *threads;
} proftune_select_options;

// A thread, as TAU numbers it. The node is usually the MPI rank. This struct will not grow.
typedef struct proftune_thread {
  uint32_t node;
  uint32_t context;
  uint32_t thread;
} proftune_thread;

// The fields of a run or a thread, sorted by key. This struct will not grow.
typedef struct proftune_metadata {
  const char *const *keys;
  const char *const *values;
  size_t count;
} proftune_metadata;

typedef struct proftune_trial_result {
  // That of its file or folder, unless a builder set one.
  const char *name;
  // A number for your own use; 0 unless a builder set it.
  int64_t id;
  // The path that it was read from, or NULL.
  const char *source;
  // Sorted. Other calls name a thread by its index here.
  const struct proftune_thread *threads;
  size_t thread_count;
  // The number of threads before any filter.
  size_t original_threads;
  // Sorted.
  const char *const *metrics;
  size_t metric_count;
  // Timers, call paths and samples, sorted by name.
  const struct proftune_event *const *events;
  // The same events, by id.
  const struct proftune_event *const *event_map;
  size_t event_count;
  // Sorted by name.
  const struct proftune_event *const *user_events;
  size_t user_event_count;
  // The event with the greatest inclusive time on any thread, or NULL; and that time.
  const struct proftune_event *main_event;
  double main_inclusive;
  // The fields that are the same on all threads.
  const struct proftune_metadata *metadata;
  // The other fields, for each thread.
  const struct proftune_metadata *thread_metadata;
  // What was odd about the files, though they loaded.
  const char *const *warnings;
  size_t warning_count;
  // What salvaging could not load, and why.
  const char *const *left_out;
  size_t left_out_count;
} proftune_trial_result;

// The threads that have a value, as ascending indexes, and their values. Both are borrowed from the trial.
// This struct will not grow.
typedef struct proftune_column {
  const uint32_t *threads;
  const double *values;
  size_t count;
} proftune_column;

// Options for `proftune_tune` and `proftune_recording_tune`. The latter runs nothing, and ignores those from `prepare` on.
typedef struct proftune_tune_options {
  // `sizeof(proftune_tune_options)`.
  size_t size;
  // A bound on the resident memory of one process's caches, all files together, in bytes. 0 sets none.
  uint64_t memory;
  // What another machine's storage adds to each read. 0 means what was measured while recording.
  double read_latency_seconds;
  proftune_progress_callback on_progress;
  void *progress_data;
  // A shell command that resets what the program changes, or NULL. It allows reruns that cannot be contained.
  const char *prepare;
  // The pairs of runs that judge the best settings, 2 to 100. With 0, more are added while the result is open.
  uint64_t runs;
  // 1 trusts the model, and runs the program only to record it.
  int no_verify;
  // 1 sends what the recorded run prints to stderr. What the reruns print is never shown.
  int stdout_to_stderr;
  // No rerun goes on once this much time has passed since the call began. 0 sets no limit.
  double budget_seconds;
  // 1 allows settings that change how the program's own files are stored: their chunks, compression and format.
  int change_output;
  // Must be 0.
  int reserved;
} proftune_tune_options;

// What the model expects of the whole program under some settings.
typedef struct proftune_prediction {
  // Empty for the baseline.
  const struct proftune_settings *settings;
  // The settings laid over the program's own configuration.
  const struct proftune_cache_config *config;
  uint64_t misses;
  uint64_t writes;
  uint64_t bytes_read;
  // With those of raw data, if the recording counted them.
  uint64_t reads;
  double seconds;
  // The peak memory of one process's caches, all open files together.
  uint64_t resident_bytes;
  const struct proftune_chunk_counts *chunks;
} proftune_prediction;

typedef struct proftune_tuning_result {
  // The program under its own settings.
  const struct proftune_prediction *baseline;
  // The same pointer as `baseline` when the advice is to change nothing.
  const struct proftune_prediction *recommended;
  // From the leanest to the fastest, the configurations that no other beats in both time and memory.
  const struct proftune_prediction *const *frontier;
  size_t frontier_count;
  // This and the next are NULL if the result is a prediction.
  const struct proftune_measurement *measured_baseline;
  const struct proftune_measurement *measured_recommended;
  // The pairs of runs that the verdict rests on.
  uint64_t runs;
  // Half the width of the speed-up's interval, as a time.
  double noise_seconds;
  // The most important first.
  const struct proftune_advice *const *advice;
  size_t advice_count;
  // What the predicted times include for each read and write.
  double read_latency_seconds;
  double write_latency_seconds;
  // The size of the chunks that the program touched, each once.
  uint64_t chunk_bytes;
  // How the program uses HDF5: "c", "h5py", "netcdf", "fortran", "java" or "tool".
  const char *caller;
  // The ranks of an MPI job that left no recording.
  const uint32_t *missing_ranks;
  size_t missing_rank_count;
  enum proftune_self_check self_check;
  enum proftune_verdict verdict;
  // The baseline's time, divided by the candidate's, with its 99% interval. All are 1 if there is no candidate.
  double speedup;
  double speedup_low;
  double speedup_high;
  // The settings that the verdict is about, and their runs. Both are NULL if there are none.
  const struct proftune_settings *candidate;
  const struct proftune_measurement *measured_candidate;
  // About how many pairs of runs would settle an inconclusive verdict. Otherwise 0.
  uint64_t runs_to_settle;
  // Where the recorded run's time went, or NULL if it has no call log. Its own advice leaves the tuning out.
  const struct proftune_explanation *explanation;
} proftune_tuning_result;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// What `proftune profile advise` finds, in one call. The `metric` of the options is the clock to go by.
enum proftune_status proftune_trial_advise(const struct proftune_trial *trial,
                                           const struct proftune_report_options *options,
                                           struct proftune_findings **findings);

// Runs the rules, or with NULL the built-in ones. The facts that they assert last only for this call.
enum proftune_status proftune_facts_advise(const struct proftune_facts *facts,
                                           const struct proftune_rules *rules,
                                           struct proftune_findings **findings);

// The figures, borrowed from the object.
enum proftune_status proftune_findings_get(const struct proftune_findings *findings,
                                           const struct proftune_findings_result **result);

// What `proftune profile advise` prints, in a `proftune_form`.
enum proftune_status proftune_findings_render(const struct proftune_findings *findings,
                                              int form,
                                              size_t width,
                                              char **text);

void proftune_findings_free(struct proftune_findings *findings);

// Adds a sample, which must be finite.
enum proftune_status proftune_average_add(const struct proftune_average *average, double value);

// Forgets the samples of all threads.
enum proftune_status proftune_average_reset(const struct proftune_average *average);

enum proftune_status proftune_average_read(const struct proftune_average *average,
                                           struct proftune_average_reading *reading);

// The quantile at a fraction from 0 to 1: within 1.6%, and exact for whole numbers below 64. NaN without samples.
enum proftune_status proftune_average_quantile(const struct proftune_average *average, double fraction, double *value);

// Frees text that a call gave through a `char **`.
void proftune_string_free(char *text);

// Compares the runs `after` with the runs `before`. Events are matched though their lines and addresses moved.
enum proftune_status proftune_compare(const struct proftune_trial *const *before,
                                      size_t before_count,
                                      const struct proftune_trial *const *after,
                                      size_t after_count,
                                      const struct proftune_comparison_options *options,
                                      struct proftune_comparison **comparison);

// The figures, borrowed from the object.
enum proftune_status proftune_comparison_get(const struct proftune_comparison *comparison,
                                             const struct proftune_comparison_result **result);

// What `proftune profile compare` prints, in a `proftune_form`.
enum proftune_status proftune_comparison_render(const struct proftune_comparison *comparison,
                                                int form,
                                                size_t width,
                                                char **text);

void proftune_comparison_free(struct proftune_comparison *comparison);

// Fills `config` with the default of a serial build of HDF5.
enum proftune_status proftune_cache_config_default(struct proftune_cache_config *config);

// Fills `config` with the default of a build of HDF5 with MPI.
enum proftune_status proftune_cache_config_default_parallel(struct proftune_cache_config *config);

// Judges `config` as `H5Pset_mdc_config` does. The error names the field, its value and what is accepted.
enum proftune_status proftune_cache_config_validate(const struct proftune_cache_config *config);

// The 30 fields as a JSON object.
enum proftune_status proftune_cache_config_json(const struct proftune_cache_config *config, char **text);

// Settings that give all 30 fields of `config`, which must be valid.
enum proftune_status proftune_settings_from_config(const struct proftune_cache_config *config,
                                                   struct proftune_settings **settings);

// Reads a configuration file, and checks that HDF5 accepts it over its default configuration.
enum proftune_status proftune_settings_open(const char *path, struct proftune_settings **settings);

// As `proftune_settings_open`, from the text of a file, such as `max_size = "64MiB"`.
enum proftune_status proftune_settings_parse(const char *toml, struct proftune_settings **settings);

// Settings of your own, from ones that may be borrowed.
enum proftune_status proftune_settings_copy(const struct proftune_settings *settings, struct proftune_settings **copy);

// Writes a configuration file, whole or not at all.
enum proftune_status proftune_settings_write(const struct proftune_settings *settings, const char *path);

// The settings as text, in a `proftune_language`.
enum proftune_status proftune_settings_emit(const struct proftune_settings *settings, int language, char **text);

// Lays the settings over `config`. If HDF5 would refuse the result, `config` is left as it was. Sections are
// left out: see `proftune_settings_for_file`.
enum proftune_status proftune_settings_apply(const struct proftune_settings *settings,
                                             struct proftune_cache_config *config);

// Lays the settings over the values that `H5Pget_cache` gives.
enum proftune_status proftune_settings_apply_chunk_cache(const struct proftune_settings *settings,
                                                         size_t *nslots,
                                                         size_t *nbytes,
                                                         double *w0);

// Gives 1 or 0, or -1 if the settings leave evict-on-close alone.
enum proftune_status proftune_settings_evict_on_close(const struct proftune_settings *settings, int *evicts);

// The settings for one file: those of the first section that its path matches, over the others.
enum proftune_status proftune_settings_for_file(const struct proftune_settings *settings,
                                                const char *path,
                                                struct proftune_settings **for_file);

// The fields that are given, and any sections, as a JSON object.
enum proftune_status proftune_settings_json(const struct proftune_settings *settings, char **text);

void proftune_settings_free(struct proftune_settings *settings);

// Correlates series across threads. A thread that never called an event counts as 0, where values add up.
enum proftune_status proftune_trial_correlate(const struct proftune_trial *trial,
                                              const struct proftune_correlation_options *options,
                                              struct proftune_correlations **correlations);

// The figures, borrowed from the object.
enum proftune_status proftune_correlations_get(const struct proftune_correlations *correlations,
                                               const struct proftune_correlations_result **result);

// What `proftune profile correlate` prints, in a `proftune_form`.
enum proftune_status proftune_correlations_render(const struct proftune_correlations *correlations,
                                                  int form,
                                                  size_t width,
                                                  char **text);

void proftune_correlations_free(struct proftune_correlations *correlations);

// Runs a program once, and says where its time goes and why. `argv` ends with NULL, as for `execvp`.
//
// A program that fails or is killed is explained up to its end, and the result has its exit status. If it opens no
// HDF5 file, the result has only that status and a warning.
enum proftune_status proftune_explain(const char *const *argv,
                                      const struct proftune_explain_options *options,
                                      struct proftune_explanation **explanation);

// Says where a recorded run's time went, and why. Without a call log it gives what the cache trace shows.
enum proftune_status proftune_recording_explain(const struct proftune_recording *recording,
                                                const struct proftune_explain_options *options,
                                                struct proftune_explanation **explanation);

// Your own copy of one that a tuning lends.
enum proftune_status proftune_explanation_copy(const struct proftune_explanation *explanation,
                                               struct proftune_explanation **copy);

// The figures and advice, borrowed from the explanation.
enum proftune_status proftune_explanation_get(const struct proftune_explanation *explanation,
                                              const struct proftune_explanation_result **result);

// What `proftune explain` prints, in a `proftune_form`. Its CSV lists the datasets.
enum proftune_status proftune_explanation_render(const struct proftune_explanation *explanation,
                                                 int form,
                                                 size_t width,
                                                 char **text);

// The call log as a trial, with a thread for each process and an event for each HDF5 function.
//
// Its metrics are TIME, the parts CODEC_TIME and STORAGE_TIME of that, BYTES_WANTED and BYTES_MOVED. A recording with
// no call log is `PROFTUNE_ERROR_PROGRAM`.
enum proftune_status proftune_explanation_trial(const struct proftune_explanation *explanation,
                                                struct proftune_trial **trial);

void proftune_explanation_free(struct proftune_explanation *explanation);

// No facts yet.
enum proftune_status proftune_facts_new(struct proftune_facts **facts);

// Adds a fact, in place of any with the same name. A rule file declares its kind. A number that is NaN is left out.
enum proftune_status proftune_facts_assert(struct proftune_facts *facts,
                                           const char *kind,
                                           const char *name,
                                           const struct proftune_field *fields,
                                           size_t field_count);

// Takes out the fact with this name. It is an error if there is none.
enum proftune_status proftune_facts_remove(struct proftune_facts *facts, const char *name);

// Asserts all that the rules for profiles need, in place of any earlier trial's facts.
//
// `timer_cost_seconds` is what starting and stopping a timer costs; with 0 it is estimated.
enum proftune_status proftune_facts_assert_trial(struct proftune_facts *facts,
                                                 const struct proftune_trial *trial,
                                                 double timer_cost_seconds);

// Asserts a trial's usual statistics and its strongest correlations, as `proftune profile advise` does. They are
// costly, so with `rules` only a kind that one of them matches is made. `rules` and `on_progress` may be NULL.
enum proftune_status proftune_facts_assert_analyses(struct proftune_facts *facts,
                                                    const struct proftune_trial *trial,
                                                    const struct proftune_rules *rules,
                                                    proftune_progress_callback on_progress,
                                                    void *progress_data);

// A "statistic" for each event.
enum proftune_status proftune_facts_assert_statistics(struct proftune_facts *facts,
                                                      const struct proftune_statistics *statistics);

// A "flow_loop" and a "flow_branch" for each that has 0.1% of the run.
enum proftune_status proftune_facts_assert_flow(struct proftune_facts *facts, const struct proftune_flow *flow);

// The same, with shares of the time in `samples`, a profile of the optimised build.
enum proftune_status proftune_facts_assert_timed_flow(struct proftune_facts *facts,
                                                      const struct proftune_flow *flow,
                                                      const struct proftune_trial *samples);

// A "correlation" for each pair.
enum proftune_status proftune_facts_assert_correlations(struct proftune_facts *facts,
                                                        const struct proftune_correlations *correlations);

// One "comparison", and a "change" for each event.
enum proftune_status proftune_facts_assert_comparison(struct proftune_facts *facts,
                                                      const struct proftune_comparison *comparison);

// One "scaling", and a "growth" for each event.
enum proftune_status proftune_facts_assert_scaling(struct proftune_facts *facts,
                                                   const struct proftune_scaling *scaling);

// A "cache_replay" for each file.
enum proftune_status proftune_facts_assert_replay(struct proftune_facts *facts, const struct proftune_replay *replay);

// The facts that the tuning's own advice came from.
enum proftune_status proftune_facts_assert_tuning(struct proftune_facts *facts, const struct proftune_tuning *tuning);

// The facts that the explanation's own advice came from.
enum proftune_status proftune_facts_assert_explanation(struct proftune_facts *facts,
                                                       const struct proftune_explanation *explanation);

// A copy of the facts of one kind, or with NULL of all.
enum proftune_status proftune_facts_list(const struct proftune_facts *facts,
                                         const char *kind,
                                         struct proftune_fact_list **list);

// The facts, borrowed from the list.
enum proftune_status proftune_fact_list_get(const struct proftune_fact_list *list,
                                            const struct proftune_fact_list_result **result);

void proftune_fact_list_free(struct proftune_fact_list *list);

// What `proftune profile advise --facts` prints, in a `proftune_form`.
enum proftune_status proftune_facts_render(const struct proftune_facts *facts, int form, size_t width, char **text);

void proftune_facts_free(struct proftune_facts *facts);

// What `proftune flow cflags` prints.
enum proftune_status proftune_flow_cflags(char **text);

// What `proftune flow ldflags` prints.
enum proftune_status proftune_flow_ldflags(char **text);

// One with no functions.
enum proftune_status proftune_flow_new(struct proftune_flow **flow);

// Opens a stored profile, a .gcda or .gcno file, a folder of those, or a traced program, which has no counts.
enum proftune_status proftune_flow_open(const char *path,
                                        const struct proftune_open_options *options,
                                        struct proftune_flow **flow);

// Runs a traced build as `proftune_run` would, and gives its profile. That is also written to `out`, unless it is
// NULL. `options->settings` must be NULL. A program that runs no traced code is `PROFTUNE_ERROR_PROGRAM`. A run
// that fails never replaces a profile: it is written to OUT.partial, and the last of its warnings says so.
enum proftune_status proftune_flow_record(const char *const *argv,
                                          const char *out,
                                          const struct proftune_run_options *options,
                                          int *exit_status,
                                          struct proftune_flow **flow);

// Adds a copy of a function's counts. It is `PROFTUNE_ERROR_STALE` if that function is there with another hash.
enum proftune_status proftune_flow_add(struct proftune_flow *flow, const struct proftune_flow_function *function);

// Adds another run. Its functions that are in `flow` with another hash are left out, and listed in `stale`.
enum proftune_status proftune_flow_merge(struct proftune_flow *flow, const struct proftune_flow *other);

// Writes the file whole, or not at all.
enum proftune_status proftune_flow_write(const struct proftune_flow *flow, const char *path);

// Its size and caveats, borrowed until the profile is changed or freed.
enum proftune_status proftune_flow_get(const struct proftune_flow *flow, const struct proftune_flow_result **result);

// A copy of the function at an index below `function_count`.
enum proftune_status proftune_flow_function_at(const struct proftune_flow *flow,
                                               size_t index,
                                               struct proftune_flow_function **function);

// A copy of the profile to apply to a function whose graph has this hash, or NULL if there is none. `file` may be
// NULL. It is `PROFTUNE_ERROR_STALE` if the function was profiled with another graph.
enum proftune_status proftune_flow_find(const struct proftune_flow *flow,
                                        const char *symbol,
                                        const char *file,
                                        uint64_t hash,
                                        struct proftune_flow_function **function);

// What `proftune flow show` prints, in a `proftune_form`. `function` is as for --function, or NULL for all. `rows`
// limits each list; 0 means the default.
enum proftune_status proftune_flow_render(const struct proftune_flow *flow,
                                          const char *function,
                                          size_t rows,
                                          int form,
                                          size_t width,
                                          char **text);

void proftune_flow_free(struct proftune_flow *flow);

// A function that has not run. Block 0 is the entry, to which no edge may lead; a block that none leaves is an exit.
enum proftune_status proftune_flow_function_new(const char *symbol,
                                                size_t block_count,
                                                const struct proftune_flow_edge *edges,
                                                size_t edge_count,
                                                struct proftune_flow_function **function);

// Says where it starts. A `line` of 0 is unknown.
enum proftune_status proftune_flow_function_set_source(struct proftune_flow_function *function,
                                                       const char *file,
                                                       uint32_t line);

// Describes a block; do so before adding trips. Its branch's line comes last. The last two may be -1, for unknown.
enum proftune_status proftune_flow_function_set_block(struct proftune_flow_function *function,
                                                      size_t block,
                                                      const uint32_t *lines,
                                                      size_t line_count,
                                                      int64_t instructions,
                                                      int has_call);

// States a loop's instruction count, and the unroll count that the profiled build used. Each may be -1, for unknown.
enum proftune_status proftune_flow_function_set_loop_size(struct proftune_flow_function *function,
                                                          size_t loop_number,
                                                          int64_t instructions,
                                                          int64_t unroll);

// Adds a run, from the counts of some edges: `edges_to_count` are enough. The other edges and the blocks are solved.
// It fails if the counts are too few, or do not conserve flow.
enum proftune_status proftune_flow_function_add_edge_counts(struct proftune_flow_function *function,
                                                            const size_t *edges,
                                                            const uint64_t *counts,
                                                            size_t count);

// Adds runs of a path. With `with_edges` 1 they count for its blocks and edges too, for a caller that counts only paths.
enum proftune_status proftune_flow_function_add_path(struct proftune_flow_function *function,
                                                     uint64_t number,
                                                     uint64_t times,
                                                     int with_edges);

// Adds `times` entries of a loop, in each of which its header ran `trips` times.
enum proftune_status proftune_flow_function_add_trips(struct proftune_flow_function *function,
                                                      size_t loop_number,
                                                      uint64_t trips,
                                                      uint64_t times);

// The graph and the counts, borrowed until the function is changed or freed.
enum proftune_status proftune_flow_function_get(const struct proftune_flow_function *function,
                                                const struct proftune_flow_function_result **result);

// The Ball-Larus number of the path that has these edges.
enum proftune_status proftune_flow_function_path_number(const struct proftune_flow_function *function,
                                                        const size_t *edges,
                                                        size_t edge_count,
                                                        uint64_t *number);

// The path with this number.
enum proftune_status proftune_flow_function_path(const struct proftune_flow_function *function,
                                                 uint64_t number,
                                                 struct proftune_flow_path **path);

// All that is known of the function, in a `proftune_form`.
enum proftune_status proftune_flow_function_render(const struct proftune_flow_function *function,
                                                   int form,
                                                   size_t width,
                                                   char **text);

// What `proftune flow show --dot` prints.
enum proftune_status proftune_flow_function_dot(const struct proftune_flow_function *function, char **text);

void proftune_flow_function_free(struct proftune_flow_function *function);

// Its edges, blocks and source lines, borrowed from the object.
enum proftune_status proftune_flow_path_get(const struct proftune_flow_path *path,
                                            const struct proftune_flow_path_result **result);

void proftune_flow_path_free(struct proftune_flow_path *path);

// Writes the page of `proftune tune --report`.
enum proftune_status proftune_tuning_report(const struct proftune_tuning *tuning, const char *path);

// Writes the page of `proftune explain --report`.
enum proftune_status proftune_explanation_report(const struct proftune_explanation *explanation, const char *path);

// Writes the page of `proftune repack --report`.
enum proftune_status proftune_repacking_report(const struct proftune_repacking *repacking, const char *path);

// Writes the page of `proftune profile report`.
enum proftune_status proftune_trial_report(const struct proftune_trial *trial,
                                           const char *path,
                                           const struct proftune_report_options *options);

// Writes the page of `proftune profile compare --report`.
enum proftune_status proftune_comparison_report(const struct proftune_comparison *comparison, const char *path);

// Writes the page of `proftune profile scaling --report`.
enum proftune_status proftune_scaling_report(const struct proftune_scaling *scaling, const char *path);

// Writes the page of `proftune flow show --report`, with lines from the source files that the profile names.
enum proftune_status proftune_flow_report(const struct proftune_flow *flow,
                                          const char *path,
                                          const struct proftune_report_options *options);

// Samples an unmodified program with Linux perf, and writes its profile into `folder`, which must be new or empty.
//
// `argv` ends with NULL, as for `execvp`. Under mpirun or srun, or with one as the program, each rank adds a file.
// `proftune_trial_open` reads the folder, and its warnings say if samples were lost.
//
// `exit_status` is the program's, as a shell gives it, or -1 if it did not run to its end. A program that fails is
// not an error of this call. A perf that is missing or not permitted is `PROFTUNE_ERROR_PROGRAM`.
enum proftune_status proftune_profile_record(const char *const *argv,
                                             const char *folder,
                                             const struct proftune_profile_record_options *options,
                                             int *exit_status);

// Runs a program with settings applied, and records nothing. `argv` ends with NULL, as for `execvp`.
//
// The setting `accelerate` alone gives what `proftune run` does by default.
//
// `exit_status` is the program's, as a shell gives it, or -1 if it did not run to its end. A program that fails is
// not an error of this call; one that opens no HDF5 file is `PROFTUNE_ERROR_PROGRAM`.
enum proftune_status proftune_run(const char *const *argv,
                                  const struct proftune_run_options *options,
                                  int *exit_status);

// As `proftune_run`, and records its calls and its caches in `folder`, which must not hold a recording already.
enum proftune_status proftune_record(const char *const *argv,
                                     const char *folder,
                                     const struct proftune_run_options *options,
                                     int *exit_status);

// As `proftune_record`, without the trace of the caches. That is light enough for any run, and can be explained.
enum proftune_status proftune_record_calls(const char *const *argv,
                                           const char *folder,
                                           const struct proftune_run_options *options,
                                           int *exit_status);

// Opens a folder made by `proftune_record`, or a text trace written by HDF5. The files must stay while it is in use.
enum proftune_status proftune_recording_open(const char *path, struct proftune_recording **recording);

void proftune_recording_free(struct proftune_recording *recording);

// Writes `out`, a copy of `file` in the layout that suits a program and the recordings among the options.
//
// `argv` ends with NULL, as for `execvp`. It may itself be NULL if there are recordings, and the gain is then a
// prediction. The original is only read. The copy appears once all its objects and values have been compared with the
// original's, and the program has run faster on it. If nothing gains, the call succeeds and writes nothing.
// A file that cannot be copied faithfully, or an `out` that exists, is `PROFTUNE_ERROR_IO`.
enum proftune_status proftune_repack(const char *file,
                                     const char *out,
                                     const char *const *argv,
                                     const struct proftune_repack_options *options,
                                     struct proftune_repacking **repacking);

// The layouts and figures, borrowed from the repacking.
enum proftune_status proftune_repacking_get(const struct proftune_repacking *repacking,
                                            const struct proftune_repacking_result **result);

// What `proftune repack` prints, in a `proftune_form`. Its text has one width, and its CSV lists the datasets.
enum proftune_status proftune_repacking_render(const struct proftune_repacking *repacking,
                                               int form,
                                               size_t width,
                                               char **text);

void proftune_repacking_free(struct proftune_repacking *repacking);

// Replays a recording in the model of the cache.
enum proftune_status proftune_recording_replay(const struct proftune_recording *recording,
                                               const struct proftune_replay_options *options,
                                               struct proftune_replay **replay);

// The replay's figures, borrowed from it.
enum proftune_status proftune_replay_get(const struct proftune_replay *replay,
                                         const struct proftune_replay_result **result);

// What `proftune replay` prints, in a `proftune_form`. Its text has one width, whatever `width` is.
enum proftune_status proftune_replay_render(const struct proftune_replay *replay, int form, size_t width, char **text);

void proftune_replay_free(struct proftune_replay *replay);

// The built-in rules.
enum proftune_status proftune_rules_new(struct proftune_rules **rules);

// Adds the rules of a file. One with the name of an earlier rule takes its place. On an error nothing changes.
enum proftune_status proftune_rules_add_file(struct proftune_rules *rules, const char *path);

// The same, from the text of a file.
enum proftune_status proftune_rules_add_text(struct proftune_rules *rules, const char *toml);

void proftune_rules_free(struct proftune_rules *rules);

// Takes speedup and efficiency over runs of different sizes, and fits each event's growth. Equal sizes are repeats.
enum proftune_status proftune_scale(const struct proftune_trial *const *runs,
                                    size_t count,
                                    const struct proftune_scaling_options *options,
                                    struct proftune_scaling **scaling);

// The figures, borrowed from the object.
enum proftune_status proftune_scaling_get(const struct proftune_scaling *scaling,
                                          const struct proftune_scaling_result **result);

// What `proftune profile scaling` prints, in a `proftune_form`.
enum proftune_status proftune_scaling_render(const struct proftune_scaling *scaling,
                                             int form,
                                             size_t width,
                                             char **text);

void proftune_scaling_free(struct proftune_scaling *scaling);

// Settings that leave everything alone, to be filled by `proftune_settings_set`.
enum proftune_status proftune_settings_new(struct proftune_settings **settings);

// Gives any setting the value that a file would spell this way, but without quotes: `64MiB`, `true`, `age_out`.
// A NULL `value` leaves the setting to the program. Fields that depend on each other can be set in any order.
enum proftune_status proftune_settings_set(struct proftune_settings *settings, const char *name, const char *value);

// A setting's value: a number without a unit, `true` or `false`, a mode's name, or a path. It is NULL if the
// settings leave this one alone. Sections are not looked at.
enum proftune_status proftune_settings_get(const struct proftune_settings *settings, const char *name, char **value);

// Checks that HDF5 accepts the settings, and each section, over its default configuration.
enum proftune_status proftune_settings_validate(const struct proftune_settings *settings);

// Adds a copy of `section` for the files that match `pattern`. It is tried after the earlier ones.
enum proftune_status proftune_settings_add_file_section(struct proftune_settings *settings,
                                                        const char *pattern,
                                                        const struct proftune_settings *section);

// The same for datasets. Such a section holds only the chunk cache's settings.
enum proftune_status proftune_settings_add_dataset_section(struct proftune_settings *settings,
                                                           const char *pattern,
                                                           const struct proftune_settings *section);

// The settings for one dataset, by its whole path in its file. Call it on the result of `proftune_settings_for_file`.
enum proftune_status proftune_settings_for_dataset(const struct proftune_settings *settings,
                                                   const char *path,
                                                   struct proftune_settings **for_dataset);

// One of the settings that have a function to themselves, such as `H5Pset_sieve_buf_size`. With `index` counted up
// from 0, code applies them all without knowing their names. Evict-on-close is not among them.
enum proftune_status proftune_settings_property(const struct proftune_settings *settings,
                                                size_t index,
                                                struct proftune_property *property);

// Takes statistics across threads of every event, or for their types of every user event.
enum proftune_status proftune_trial_statistics(const struct proftune_trial *trial,
                                               const char *metric,
                                               int value_type,
                                               const struct proftune_statistics_options *options,
                                               struct proftune_statistics **statistics);

// The figures, borrowed from the object.
enum proftune_status proftune_statistics_get(const struct proftune_statistics *statistics,
                                             const struct proftune_statistics_result **result);

// What `proftune profile stats` prints, in a `proftune_form`.
enum proftune_status proftune_statistics_render(const struct proftune_statistics *statistics,
                                                int form,
                                                size_t width,
                                                char **text);

void proftune_statistics_free(struct proftune_statistics *statistics);

// The reason for this thread's latest failure, or "". Never NULL. The pointer stays valid as long as the thread, and
// each failure rewrites its text.
const char *proftune_last_error(void);

// The version of the library in use, such as "1.2.3".
const char *proftune_version(void);

// Sums each event over the threads.
enum proftune_status proftune_trial_summarize(const struct proftune_trial *trial,
                                              const struct proftune_summary_options *options,
                                              struct proftune_summary **summary);

// The figures, borrowed from the object.
enum proftune_status proftune_summary_get(const struct proftune_summary *summary,
                                          const struct proftune_summary_result **result);

// What `proftune profile summary` prints, in a `proftune_form`.
enum proftune_status proftune_summary_render(const struct proftune_summary *summary,
                                             int form,
                                             size_t width,
                                             char **text);

void proftune_summary_free(struct proftune_summary *summary);

// Makes timers, and starts the overall one, which is called `name`.
//
// If PROFTUNE_OUT names a folder, TAU profiles are written there when they are freed, or else at exit.
enum proftune_status proftune_timers_new(const char *name, struct proftune_timers **timers);

enum proftune_status proftune_timers_new_with(const char *name,
                                              const struct proftune_timers_options *options,
                                              struct proftune_timers **timers);

// The whole process's timers, which are made on the first call and never freed. `PROFTUNE_TIME` uses them.
enum proftune_status proftune_timers_global(const struct proftune_timers **timers);

// Sets a field of the run, such as the problem's size or this rank's share of it. The host and the rank are set anyway.
enum proftune_status proftune_timers_set_metadata(const struct proftune_timers *timers,
                                                  const char *key,
                                                  const char *value);

// The timer with this name, which is made if it is new. Look it up once, and use it from any thread.
enum proftune_status proftune_timers_timer(const struct proftune_timers *timers,
                                           const char *name,
                                           struct proftune_timer **timer);

// The overall timer. Stopping it pauses the overall time, and resetting it resets all timers and averages.
enum proftune_status proftune_timers_overall(const struct proftune_timers *timers, struct proftune_timer **timer);

// The average with this name, under a timer or with NULL alone, which is made if it is new.
enum proftune_status proftune_timers_average(const struct proftune_timers *timers,
                                             const struct proftune_timer *under,
                                             const char *name,
                                             struct proftune_average **average);

// The report, in a `proftune_form`. Here and below, other threads go on, and a running timer counts up to now.
enum proftune_status proftune_timers_render(const struct proftune_timers *timers, int form, size_t width, char **text);

// Prints the report: a tree of timers, each with its averages under it.
enum proftune_status proftune_timers_print(const struct proftune_timers *timers, FILE *file);

// Puts as much of the report in `buffer` as fits, with a NUL, like snprintf. `length`, unless NULL, gets all it needs.
enum proftune_status proftune_timers_format(const struct proftune_timers *timers,
                                            char *buffer,
                                            size_t size,
                                            size_t *length);

// Each timer and call path on each thread, with averages as user events, for statistics, comparison and advice.
enum proftune_status proftune_timers_trial(const struct proftune_timers *timers, struct proftune_trial **trial);

// Writes TAU profiles into `folder` now, as PROFTUNE_OUT does at the end. An earlier run there is moved into a
// timers-N folder.
enum proftune_status proftune_timers_write(const struct proftune_timers *timers, const char *folder);

// Frees its timers and averages too, so no thread may still use them.
void proftune_timers_free(struct proftune_timers *timers);

// Starts it on this thread, within whichever timer the thread is in, itself included.
enum proftune_status proftune_timer_start(const struct proftune_timer *timer);

// It must be the innermost timer running on this thread. Otherwise the error names both, and nothing changes.
enum proftune_status proftune_timer_stop(const struct proftune_timer *timer);

// As `proftune_timer_stop`, for the end of a block, where no one can see an error. Timers that still run inside it are
// stopped too, so that later times stay right, and every report names them.
enum proftune_status proftune_timer_end_scope(const struct proftune_timer *timer);

// Says what kind of work it times. The advice knows "MPI", "IO" and "WAITING".
enum proftune_status proftune_timer_set_group(const struct proftune_timer *timer, const char *group);

// Forgets its time and its averages on all threads, with the time of what ran within it. It may be running.
enum proftune_status proftune_timer_reset(const struct proftune_timer *timer);

// Its figures up to now, summed over threads. The overall timer's are those of the thread that made it.
enum proftune_status proftune_timer_read(const struct proftune_timer *timer, struct proftune_timer_reading *reading);

// Reads one run from a file or a folder, in whichever format it is: that of TAU, perf, Caliper, Score-P, HPCToolkit,
// callgrind, pprof or cProfile, a Chrome trace, folded stacks, or a CSV or JSON table.
enum proftune_status proftune_trial_open(const char *path,
                                         const struct proftune_open_options *options,
                                         struct proftune_trial **trial);

// Reads one run as `proftune_trial_open` does, or each run in a folder of runs, in order of name.
enum proftune_status proftune_runs_open(const char *path,
                                        const struct proftune_open_options *options,
                                        struct proftune_runs **runs);

// The trials, borrowed from the runs.
enum proftune_status proftune_runs_get(const struct proftune_runs *runs, const struct proftune_runs_result **result);

void proftune_runs_free(struct proftune_runs *runs);

// The part of a trial that the filter keeps. It is an error if that is no thread or no event.
enum proftune_status proftune_trial_select(const struct proftune_trial *trial,
                                           const struct proftune_select_options *filter,
                                           struct proftune_trial **part);

// A trial with one more metric, such as "PAPI_L1_DCM / PAPI_L1_DCA". Its name is the expression in parentheses.
//
// It takes numbers, `+ - * / ^`, parentheses, metrics, `calls` and `subroutines`. Put unusual names in braces.
enum proftune_status proftune_trial_derive(const struct proftune_trial *trial,
                                           const char *expression,
                                           struct proftune_trial **derived);

// Writes a trial, whole or not at all. `format` is a `proftune_trial_format`.
//
// `metric` is that of folded stacks or speedscope, where NULL means time; for the other formats it must be NULL.
enum proftune_status proftune_trial_write(const struct proftune_trial *trial,
                                          const char *path,
                                          int format,
                                          const char *metric);

// A trial of your own, from one that may be borrowed. The two share their values.
enum proftune_status proftune_trial_copy(const struct proftune_trial *trial, struct proftune_trial **copy);

// Results made from the trial stay valid.
void proftune_trial_free(struct proftune_trial *trial);

// What the trial holds, borrowed from it.
enum proftune_status proftune_trial_get(const struct proftune_trial *trial,
                                        const struct proftune_trial_result **result);

// Starts from a copy of `from`, or with NULL from nothing.
enum proftune_status proftune_trial_builder_new(const struct proftune_trial *from,
                                                struct proftune_trial_builder **builder);

// Sets one value, in place of any earlier one. `metric` is needed only for inclusive and exclusive values.
//
// A metric with TIME in its name is in microseconds.
enum proftune_status proftune_trial_builder_put(struct proftune_trial_builder *builder,
                                                struct proftune_thread thread,
                                                const char *event,
                                                const char *metric,
                                                int value_type,
                                                double value);

// Sets a field of one thread, or with NULL of the run.
enum proftune_status proftune_trial_builder_put_metadata(struct proftune_trial_builder *builder,
                                                         const struct proftune_thread *thread,
                                                         const char *key,
                                                         const char *value);

// Adds a timer if it is new, which gives it the next id, and puts it in `groups`, written as "A | B" or "".
enum proftune_status proftune_trial_builder_add_event(struct proftune_trial_builder *builder,
                                                      const char *event,
                                                      const char *groups);

// Sets the trial's name, id and number of threads before any filter, which is at least the number that it has.
enum proftune_status proftune_trial_builder_describe(struct proftune_trial_builder *builder,
                                                     const char *name,
                                                     int64_t id,
                                                     size_t original_threads);

// Gives the trial, and leaves the builder empty even if memory runs short. The builder must still be freed.
enum proftune_status proftune_trial_builder_finish(struct proftune_trial_builder *builder,
                                                   struct proftune_trial **trial);

void proftune_trial_builder_free(struct proftune_trial_builder *builder);

// A type's word, such as "EXCLUSIVE", or "" for an unknown code. Never NULL.
const char *proftune_value_type_name(int value_type);

// The name of the metric that plays a `proftune_metric_role`, borrowed from the trial; NULL if none does.
enum proftune_status proftune_trial_metric(const struct proftune_trial *trial, int role, const char **metric);

// One value across threads, without a copy. A thread that never called the event is not listed, or has 0 calls.
//
// Here and below, `value_type` is a `proftune_value_type`. `metric` matters only for inclusive and exclusive values,
// and NULL means time, or else the first metric. "f" also finds "f [THROTTLED]". An unknown name is an error.
enum proftune_status proftune_trial_column(const struct proftune_trial *trial,
                                           const char *event,
                                           const char *metric,
                                           int value_type,
                                           struct proftune_column *column);

// One thread's value, which is 0 if it has none. With `PROFTUNE_METADATA`, a field of the thread or run as a number.
enum proftune_status proftune_trial_value(const struct proftune_trial *trial,
                                          int64_t thread,
                                          const char *event,
                                          const char *metric,
                                          int value_type,
                                          double *value);

// Sorts the events, or for their types the user events, by one thread's value or `PROFTUNE_ALL_THREADS`.
//
// The greatest is first. `indexes` gets the first `count` places in the trial's list, and `values`, unless it is NULL,
// their values. `count` must be no more than there are.
enum proftune_status proftune_trial_sort_events(const struct proftune_trial *trial,
                                                int64_t thread,
                                                const char *metric,
                                                int value_type,
                                                size_t count,
                                                size_t *indexes,
                                                double *values);

// Records a program, searches for the best settings, and proves them by running it again.
//
// `argv` ends with NULL, as for `execvp`. How many runs it takes comes as a notice to the callback beforehand.
// Afterwards the files are as one plain run would have left them. Where no rerun is safe, the result is a prediction.
enum proftune_status proftune_tune(const char *const *argv,
                                   const struct proftune_tune_options *options,
                                   struct proftune_tuning **tuning);

// Searches for the best settings for a recording. The result is the model's prediction.
enum proftune_status proftune_recording_tune(const struct proftune_recording *recording,
                                             const struct proftune_tune_options *options,
                                             struct proftune_tuning **tuning);

// The tuning's settings, figures and advice, borrowed from it.
enum proftune_status proftune_tuning_get(const struct proftune_tuning *tuning,
                                         const struct proftune_tuning_result **result);

// What `proftune tune` prints, in a `proftune_form`. Its text has one width, whatever `width` is.
enum proftune_status proftune_tuning_render(const struct proftune_tuning *tuning, int form, size_t width, char **text);

void proftune_tuning_free(struct proftune_tuning *tuning);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PROFTUNE_H */
