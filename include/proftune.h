// proftune: makes scientific programs faster from their own measurements. MIT or Apache-2.0.
// Generated from the Rust sources by cbindgen; do not edit.
//
// Linking     CMake: find_package(proftune), then proftune::proftune or proftune::static. Or pkg-config proftune.
//             The library does not link to HDF5. proftune_hdf5.h applies settings with your own copy.
// Errors      A call that can fail returns a proftune_status, with the reason in proftune_last_error(). No call
//             prints or aborts. A NULL pointer is an error unless the call says otherwise. Failure leaves outputs NULL.
// Ownership   An object given through a `T **` is yours; its _free function takes it back, and accepts NULL. Whatever
//             comes through a `const T **`, and all that it points to, is borrowed from the object that gave it.
//             Text given through a `char **` goes back to proftune_string_free.
// Options     Zero the struct, set `size` to its sizeof, then set what you need. NULL means all defaults.
// Growth      Later releases may add fields at the end of option and result structs, so never copy the latter by size.
// Threads     Any thread may make any call, and threads may share what they hold through a const pointer.
// Text        Strings are UTF-8, and paths are bytes.
// Children    Calls that run a program wait for it themselves: do not ignore SIGCHLD, or reap children not your own.

#ifndef PROFTUNE_H
#define PROFTUNE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

// For `proftune_settings_emit`: a configuration file.
#define PROFTUNE_LANGUAGE_TOML 0

// For `proftune_settings_emit`: a function that sets a file access list, as C and C++.
#define PROFTUNE_LANGUAGE_C 1

// For `proftune_settings_emit`: a function that opens a file with h5py.
#define PROFTUNE_LANGUAGE_PYTHON 2

// How a call ended. Later releases may add kinds of failure.
typedef enum proftune_status {
  PROFTUNE_OK = 0,
  // A NULL pointer, or a number out of range.
  PROFTUNE_ERROR_ARGUMENT = 1,
  // A configuration that HDF5 would refuse.
  PROFTUNE_ERROR_CONFIG = 2,
  // A file could not be read or written.
  PROFTUNE_ERROR_IO = 3,
  // A file's contents are damaged, or not of the expected kind.
  PROFTUNE_ERROR_FORMAT = 4,
  // The program could not be started, failed, or opened no HDF5 file within the recorder's reach.
  PROFTUNE_ERROR_PROGRAM = 5,
  // The program changes an existing file, so the proof needs `prepare` or `no_verify`.
  PROFTUNE_ERROR_NEEDS_PREPARE = 6,
  // The progress callback asked to stop.
  PROFTUNE_ERROR_CANCELLED = 7,
  // A fault in proftune, or a lack of threads.
  PROFTUNE_ERROR_INTERNAL = 8,
} proftune_status;

// What a long call is doing.
typedef enum proftune_stage {
  // Running the program once, to record it or apply settings.
  PROFTUNE_STAGE_RUNNING = 0,
  // Packing a recording, or replaying it.
  PROFTUNE_STAGE_REPLAYING = 1,
  // Trying configurations in the model.
  PROFTUNE_STAGE_SEARCHING = 2,
  // Rerunning the program under the best of them.
  PROFTUNE_STAGE_PROVING = 3,
} proftune_stage;

// How a replay compares with the real cache.
typedef enum proftune_self_check {
  // The configuration was not the recorded one, or the real state was not recorded.
  PROFTUNE_SELF_CHECK_UNCHECKED = 0,
  // Limit, bytes, entries and hit rate all equal the real library's.
  PROFTUNE_SELF_CHECK_EXACT = 1,
  PROFTUNE_SELF_CHECK_DIFFERS = 2,
} proftune_self_check;

// What a program asked of its metadata caches.
typedef struct proftune_recording proftune_recording;

// The outcome of replaying a recording under one configuration.
typedef struct proftune_replay proftune_replay;

// Values for some of a configuration's fields. A field left out keeps the value that the program would have had.
typedef struct proftune_settings proftune_settings;

// What the tuner found.
typedef struct proftune_tuning proftune_tuning;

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

// Options for `proftune_run` and `proftune_record`.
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

// A cache at one moment. The counts run from the file's opening.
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
} proftune_file_replay;

typedef struct proftune_replay_result {
  // In order of closing.
  const struct proftune_file_replay *const *files;
  size_t file_count;
  // The lines of HDF5's trace that the recording stands for.
  uint64_t events;
  // The estimated peak memory of one process's caches.
  uint64_t resident_bytes;
} proftune_replay_result;

// Options for `proftune_tune` and `proftune_recording_tune`. The latter runs nothing, and ignores the last four.
typedef struct proftune_tune_options {
  // `sizeof(proftune_tune_options)`.
  size_t size;
  // A bound on the resident memory of one process's caches, all files together, in bytes. 0 sets none.
  uint64_t memory;
  // Added to each read, for storage slower than the page cache.
  double read_latency_seconds;
  proftune_progress_callback on_progress;
  void *progress_data;
  // A shell command that resets the program's files before each run, or NULL.
  const char *prepare;
  // The reruns under each configuration, 2 to 100. 0 means 5, or 3 for a program that takes over 30 seconds.
  uint64_t runs;
  // 1 trusts the model, and runs the program only to record it.
  int no_verify;
  // 1 sends what the recorded run prints to stderr. What the reruns print is never shown.
  int stdout_to_stderr;
} proftune_tune_options;

// What the model expects of the whole program under some settings.
typedef struct proftune_prediction {
  // Empty for the program as it is.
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
} proftune_prediction;

// The median of several real runs under one configuration.
typedef struct proftune_measurement {
  uint64_t reads;
  double cpu_seconds;
  double wall_seconds;
  // The peak resident memory of the largest process, in bytes.
  uint64_t peak_rss;
} proftune_measurement;

// One finding, with the figures behind it.
typedef struct proftune_advice {
  // The kind of finding, as a stable name such as "cache_entry_too_large".
  const char *rule;
  const char *subject;
  const char *message;
  const char *const *evidence_names;
  const double *evidence_values;
  size_t evidence_count;
} proftune_advice;

typedef struct proftune_tuning_result {
  // The program as it is.
  const struct proftune_prediction *baseline;
  // The same pointer as `baseline` when the advice is to change nothing.
  const struct proftune_prediction *recommended;
  // From the leanest to the fastest, the configurations that no other beats in both time and memory.
  const struct proftune_prediction *const *frontier;
  size_t frontier_count;
  // This and the next are NULL if the program was not rerun.
  const struct proftune_measurement *measured_baseline;
  const struct proftune_measurement *measured_recommended;
  // How often each configuration was rerun.
  uint64_t runs;
  // A difference in measured wall time under this could be chance.
  double noise_seconds;
  // The most important first.
  const struct proftune_advice *const *advice;
  size_t advice_count;
  enum proftune_self_check self_check;
} proftune_tuning_result;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Frees text that a call gave through a `char **`.
void proftune_string_free(char *text);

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
enum proftune_status proftune_settings_read(const char *path, struct proftune_settings **settings);

// As `proftune_settings_read`, from the text of a file, such as `max_size = "64MiB"`.
enum proftune_status proftune_settings_parse(const char *toml, struct proftune_settings **settings);

// Writes a configuration file, whole or not at all.
enum proftune_status proftune_settings_write(const struct proftune_settings *settings, const char *path);

// The settings as text, in one of the `PROFTUNE_LANGUAGE_` forms.
enum proftune_status proftune_settings_emit(const struct proftune_settings *settings, int language, char **text);

// Lays the settings over `config`. If HDF5 would refuse the result, `config` is left as it was.
enum proftune_status proftune_settings_apply(const struct proftune_settings *settings,
                                             struct proftune_cache_config *config);

void proftune_settings_free(struct proftune_settings *settings);

// Runs a program with settings applied, and records nothing. `argv` ends with NULL, as for `execvp`.
//
// `exit_status` is the program's, as a shell gives it, or -1 if it did not run to its end. A program that fails is
// not an error of this call; one that opens no HDF5 file is `PROFTUNE_ERROR_PROGRAM`.
enum proftune_status proftune_run(const char *const *argv,
                                  const struct proftune_run_options *options,
                                  int *exit_status);

// As `proftune_run`, and records the program's caches in `folder`, which must not hold a recording already.
enum proftune_status proftune_record(const char *const *argv,
                                     const char *folder,
                                     const struct proftune_run_options *options,
                                     int *exit_status);

// Opens a folder made by `proftune_record`, or a text trace written by HDF5. The files must stay while it is in use.
enum proftune_status proftune_recording_open(const char *path, struct proftune_recording **recording);

void proftune_recording_free(struct proftune_recording *recording);

// Replays a recording in the model of the cache.
enum proftune_status proftune_recording_replay(const struct proftune_recording *recording,
                                               const struct proftune_replay_options *options,
                                               struct proftune_replay **replay);

// The replay's figures, borrowed from it.
enum proftune_status proftune_replay_get(const struct proftune_replay *replay,
                                         const struct proftune_replay_result **result);

// What `proftune replay` prints.
enum proftune_status proftune_replay_text(const struct proftune_replay *replay, char **text);

// What `proftune replay --json` prints.
enum proftune_status proftune_replay_json(const struct proftune_replay *replay, char **text);

void proftune_replay_free(struct proftune_replay *replay);

// The reason for this thread's latest failure, or "". Never NULL. It lasts until the thread's next failure.
const char *proftune_last_error(void);

// The version of the library in use, such as "1.2.3".
const char *proftune_version(void);

// Records a program, searches for the best settings, and proves them by running it again.
//
// `argv` ends with NULL, as for `execvp`. How many runs it takes comes as a notice to the callback beforehand.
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

// What `proftune tune` prints.
enum proftune_status proftune_tuning_text(const struct proftune_tuning *tuning, char **text);

// What `proftune tune --json` prints.
enum proftune_status proftune_tuning_json(const struct proftune_tuning *tuning, char **text);

void proftune_tuning_free(struct proftune_tuning *tuning);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PROFTUNE_H */
