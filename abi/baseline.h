// What compiled programs rely on. Written by scripts/abi_check.py --update; do not edit.
// SONAME libproftune.so.0
#ifndef PROFTUNE_H
#define PROFTUNE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#define PROFTUNE_INCR_OFF 0
#define PROFTUNE_INCR_THRESHOLD 1
#define PROFTUNE_FLASH_INCR_OFF 0
#define PROFTUNE_FLASH_INCR_ADD_SPACE 1
#define PROFTUNE_DECR_OFF 0
#define PROFTUNE_DECR_THRESHOLD 1
#define PROFTUNE_DECR_AGE_OUT 2
#define PROFTUNE_DECR_AGE_OUT_WITH_THRESHOLD 3
#define PROFTUNE_WRITE_PROCESS_0_ONLY 0
#define PROFTUNE_WRITE_DISTRIBUTED 1
#define PROFTUNE_FLOW_SLOTS 100
#define PROFTUNE_ALL_THREADS -1
typedef enum proftune_status {
  PROFTUNE_OK = 0,
  PROFTUNE_ERROR_ARGUMENT = 1,
  PROFTUNE_ERROR_CONFIG = 2,
  PROFTUNE_ERROR_IO = 3,
  PROFTUNE_ERROR_FORMAT = 4,
  PROFTUNE_ERROR_PROGRAM = 5,
  PROFTUNE_ERROR_NEEDS_PREPARE = 6,
  PROFTUNE_ERROR_CANCELLED = 7,
  PROFTUNE_ERROR_INTERNAL = 8,
  PROFTUNE_ERROR_ORDER = 9,
  PROFTUNE_ERROR_STALE = 10,
  PROFTUNE_ERROR_MEMORY = 11,
} proftune_status;
typedef enum proftune_stage {
  PROFTUNE_STAGE_RUNNING = 0,
  PROFTUNE_STAGE_REPLAYING = 1,
  PROFTUNE_STAGE_SEARCHING = 2,
  PROFTUNE_STAGE_PROVING = 3,
  PROFTUNE_STAGE_READING = 4,
  PROFTUNE_STAGE_ANALYSING = 5,
  PROFTUNE_STAGE_REWRITING = 6,
  PROFTUNE_STAGE_VERIFYING = 7,
} proftune_stage;
typedef enum proftune_flow_source {
  PROFTUNE_FLOW_COMPILER = 0,
  PROFTUNE_FLOW_COVERAGE = 1,
  PROFTUNE_FLOW_TRACED = 2,
} proftune_flow_source;
typedef enum proftune_verdict {
  PROFTUNE_VERDICT_PREDICTED = 0,
  PROFTUNE_VERDICT_FASTER = 1,
  PROFTUNE_VERDICT_LEANER = 2,
  PROFTUNE_VERDICT_NO_GAIN = 3,
  PROFTUNE_VERDICT_INCONCLUSIVE = 4,
} proftune_verdict;
typedef enum proftune_self_check {
  PROFTUNE_SELF_CHECK_UNCHECKED = 0,
  PROFTUNE_SELF_CHECK_EXACT = 1,
  PROFTUNE_SELF_CHECK_DIFFERS = 2,
} proftune_self_check;
typedef enum proftune_event_kind {
  PROFTUNE_EVENT_TIMER = 0,
  PROFTUNE_EVENT_PHASE = 1,
  PROFTUNE_EVENT_CALL_PATH = 2,
  PROFTUNE_EVENT_SAMPLE = 3,
  PROFTUNE_EVENT_SAMPLE_CONTEXT = 4,
  PROFTUNE_EVENT_UNWIND = 5,
  PROFTUNE_EVENT_PARAMETER = 6,
  PROFTUNE_EVENT_DERIVED = 7,
  PROFTUNE_EVENT_USER_EVENT = 8,
} proftune_event_kind;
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
  PROFTUNE_CORRELATION = 9,
  PROFTUNE_SLOPE = 10,
  PROFTUNE_INTERCEPT = 11,
  PROFTUNE_METADATA = 12,
} proftune_value_type;
typedef enum proftune_metric_role {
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
typedef enum proftune_trial_format {
  PROFTUNE_TRIAL_TAU = 0,
  PROFTUNE_TRIAL_PPK = 1,
  PROFTUNE_TRIAL_CSV = 2,
  PROFTUNE_TRIAL_JSON = 3,
  PROFTUNE_TRIAL_FOLDED = 4,
  PROFTUNE_TRIAL_PPROF = 5,
  PROFTUNE_TRIAL_SPEEDSCOPE = 6,
} proftune_trial_format;
typedef enum proftune_form {
  PROFTUNE_FORM_TEXT = 0,
  PROFTUNE_FORM_JSON = 1,
  PROFTUNE_FORM_CSV = 2,
} proftune_form;
typedef enum proftune_order {
  PROFTUNE_ORDER_TOTAL = 0,
  PROFTUNE_ORDER_IMBALANCE = 1,
  PROFTUNE_ORDER_NAME = 2,
} proftune_order;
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
  PROFTUNE_FIELD_FLAG = 2,
} proftune_field_type;
typedef enum proftune_language {
  PROFTUNE_LANGUAGE_TOML = 0,
  PROFTUNE_LANGUAGE_C = 1,
  PROFTUNE_LANGUAGE_PYTHON = 2,
  PROFTUNE_LANGUAGE_FORTRAN = 3,
  PROFTUNE_LANGUAGE_JAVA = 4,
} proftune_language;
typedef struct proftune_average proftune_average;
typedef struct proftune_comparison proftune_comparison;
typedef struct proftune_correlations proftune_correlations;
typedef struct proftune_explanation proftune_explanation;
typedef struct proftune_fact_list proftune_fact_list;
typedef struct proftune_facts proftune_facts;
typedef struct proftune_findings proftune_findings;
typedef struct proftune_flow proftune_flow;
typedef struct proftune_flow_function proftune_flow_function;
typedef struct proftune_flow_path proftune_flow_path;
typedef struct proftune_recording proftune_recording;
typedef struct proftune_repacking proftune_repacking;
typedef struct proftune_replay proftune_replay;
typedef struct proftune_rules proftune_rules;
typedef struct proftune_runs proftune_runs;
typedef struct proftune_scaling proftune_scaling;
typedef struct proftune_settings proftune_settings;
typedef struct proftune_statistics proftune_statistics;
typedef struct proftune_summary proftune_summary;
typedef struct proftune_timer proftune_timer;
typedef struct proftune_timers proftune_timers;
typedef struct proftune_trial proftune_trial;
typedef struct proftune_trial_builder proftune_trial_builder;
typedef struct proftune_tuning proftune_tuning;
typedef struct proftune_progress {
  enum proftune_stage stage;
  int process_id;
  uint64_t done;
  uint64_t total;
  const char *notice;
} proftune_progress;
typedef int (*proftune_progress_callback)(const struct proftune_progress *progress, void *data);
typedef struct proftune_report_options {
  size_t size;
  const struct proftune_rules *rules;
  const char *metric;
  double timer_cost_seconds;
  proftune_progress_callback on_progress;
  void *progress_data;
  const struct proftune_trial *samples;
} proftune_report_options;
typedef struct proftune_advice {
  const char *rule;
  const char *subject;
  const char *message;
  double gain_seconds;
  const char *const *evidence_names;
  const double *evidence_values;
  size_t evidence_count;
} proftune_advice;
typedef struct proftune_data_needed {
  const char *const *not_possible;
  size_t not_possible_count;
  const char *const *environment;
  size_t environment_count;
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
  const char *command;
  const char *const *further_runs;
  size_t further_run_count;
} proftune_data_needed;
typedef struct proftune_hot_spot {
  const char *event;
  double share;
  const char *const *sample_names;
  const double *sample_shares;
  size_t sample_count;
  const char *const *counter_names;
  const double *counter_values;
  size_t counter_count;
} proftune_hot_spot;
typedef struct proftune_overview {
  const char *metric;
  double seconds;
  const struct proftune_hot_spot *const *hot_spots;
  size_t hot_spot_count;
  double compute;
  double communication;
  double io;
  double idle;
  double parallel_efficiency;
  double load_balance;
  double communication_efficiency;
} proftune_overview;
typedef struct proftune_findings_result {
  const struct proftune_advice *const *advice;
  size_t advice_count;
  const struct proftune_data_needed *data_needed;
  const struct proftune_overview *overview;
} proftune_findings_result;
typedef struct proftune_average_reading {
  uint64_t count;
  double mean;
  double min;
  double max;
  double standard_deviation;
} proftune_average_reading;
typedef struct proftune_comparison_options {
  size_t size;
  const char *metric;
  const struct proftune_rules *rules;
  size_t top;
  const double *fail_above;
} proftune_comparison_options;
typedef struct proftune_change {
  const char *event;
  double before;
  double after;
  double p_value;
  bool significant;
  bool is_new;
  bool has_vanished;
} proftune_change;
typedef struct proftune_comparison_result {
  const char *metric;
  const struct proftune_change *total;
  const struct proftune_change *const *events;
  size_t event_count;
  const struct proftune_advice *const *advice;
  size_t advice_count;
  bool failed;
} proftune_comparison_result;
typedef struct proftune_cache_config {
  int version;
  bool rpt_fcn_enabled;
  bool open_trace_file;
  bool close_trace_file;
  char trace_file_name[1025];
  bool evictions_enabled;
  bool set_initial_size;
  size_t initial_size;
  double min_clean_fraction;
  size_t max_size;
  size_t min_size;
  long epoch_length;
  int incr_mode;
  double lower_hr_threshold;
  double increment;
  bool apply_max_increment;
  size_t max_increment;
  int flash_incr_mode;
  double flash_multiple;
  double flash_threshold;
  int decr_mode;
  double upper_hr_threshold;
  double decrement;
  bool apply_max_decrement;
  size_t max_decrement;
  int epochs_before_eviction;
  bool apply_empty_reserve;
  double empty_reserve;
  size_t dirty_bytes_threshold;
  int metadata_write_strategy;
} proftune_cache_config;
typedef struct proftune_series {
  const char *event;
  const char *metric;
  int value_type;
} proftune_series;
typedef struct proftune_correlation_options {
  size_t size;
  const char *const *metrics;
  const int *value_types;
  size_t value_type_count;
  const struct proftune_series *baseline;
  const struct proftune_series *comparison;
  double min_share;
  size_t top;
  proftune_progress_callback on_progress;
  void *progress_data;
  int spearman;
  int trivial;
} proftune_correlation_options;
typedef struct proftune_pair {
  const struct proftune_series *baseline;
  const struct proftune_series *comparison;
  size_t threads;
  double correlation;
  double slope;
  double intercept;
  double p_value;
  double p_uncorrected;
} proftune_pair;
typedef struct proftune_correlations_result {
  const struct proftune_pair *const *pairs;
  size_t pair_count;
  uint64_t pairs_tested;
  const struct proftune_series *const *constant;
  size_t constant_count;
  const struct proftune_series *const *incomplete;
  size_t incomplete_count;
} proftune_correlations_result;
typedef struct proftune_explain_options {
  size_t size;
  const struct proftune_settings *settings;
  proftune_progress_callback on_progress;
  void *progress_data;
  int stdout_to_stderr;
  int reserved;
} proftune_explain_options;
typedef struct proftune_time_split {
  double codec;
  double storage;
  double library;
  double outside;
} proftune_time_split;
typedef struct proftune_memory_use {
  uint64_t peak;
  uint64_t chunk_caches;
  uint64_t transfers;
  uint64_t metadata;
  uint64_t identifiers;
} proftune_memory_use;
typedef struct proftune_file_cost {
  const char *path;
  uint64_t opens;
  double seconds;
} proftune_file_cost;
typedef struct proftune_dataset_cost {
  const char *path;
  const char *name;
  uint64_t opens;
  uint64_t reads;
  uint64_t writes;
  uint64_t bytes_wanted;
  uint64_t bytes_moved;
  double seconds;
  const struct proftune_time_split *time;
  const char *location;
  const uint64_t *shape;
  size_t dimension_count;
  const char *layout;
  const uint64_t *chunk;
  size_t chunk_dimension_count;
  const char *element_type;
  const char *const *filters;
  size_t filter_count;
} proftune_dataset_cost;
typedef struct proftune_site_cost {
  const char *location;
  const char *function;
  uint64_t calls;
  double seconds;
} proftune_site_cost;
typedef struct proftune_process_cost {
  const char *host;
  const char *program;
  const struct proftune_time_split *time;
  uint64_t peak_memory;
  int rank;
} proftune_process_cost;
typedef struct proftune_time_slice {
  double start;
  double seconds;
  const struct proftune_time_split *time;
} proftune_time_slice;
typedef struct proftune_accelerator_share {
  const char *outcome;
  const char *description;
  uint64_t bytes;
  int is_accelerated;
} proftune_accelerator_share;
typedef struct proftune_explanation_result {
  double wall_seconds;
  const struct proftune_time_split *time;
  const struct proftune_memory_use *memory;
  const struct proftune_file_cost *const *files;
  size_t file_count;
  const struct proftune_dataset_cost *const *datasets;
  size_t dataset_count;
  const struct proftune_site_cost *const *sites;
  size_t site_count;
  const struct proftune_process_cost *const *processes;
  size_t process_count;
  const struct proftune_time_slice *const *timeline;
  size_t slice_count;
  const struct proftune_accelerator_share *const *acceleration;
  size_t share_count;
  double accelerator_gain;
  const struct proftune_advice *const *advice;
  size_t advice_count;
  const char *const *warnings;
  size_t warning_count;
  int exit_status;
} proftune_explanation_result;
typedef struct proftune_field {
  const char *name;
  int field_type;
  double number;
  const char *text;
} proftune_field;
typedef struct proftune_fact {
  const char *kind;
  const char *name;
  const struct proftune_field *fields;
  size_t field_count;
} proftune_fact;
typedef struct proftune_fact_list_result {
  const struct proftune_fact *const *facts;
  size_t fact_count;
} proftune_fact_list_result;
typedef struct proftune_open_options {
  size_t size;
  proftune_progress_callback on_progress;
  void *progress_data;
  int salvage;
  int reserved;
} proftune_open_options;
typedef struct proftune_run_options {
  size_t size;
  const struct proftune_settings *settings;
  proftune_progress_callback on_progress;
  void *progress_data;
  int stdout_to_stderr;
  int reserved;
} proftune_run_options;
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
  const char *const *warnings;
  size_t warning_count;
  enum proftune_flow_source source;
} proftune_flow_result;
typedef struct proftune_flow_edge {
  size_t from;
  size_t to;
} proftune_flow_edge;
typedef struct proftune_flow_block {
  const uint32_t *lines;
  size_t line_count;
  int64_t instructions;
  int64_t dominator;
  int has_call;
} proftune_flow_block;
typedef struct proftune_flow_loop {
  size_t header;
  int64_t parent;
  const size_t *blocks;
  size_t block_count;
  const size_t *exits;
  size_t exit_count;
  uint64_t entries;
  uint64_t trips;
  uint64_t iterations;
  const uint64_t *trip_histogram;
  const uint64_t *iteration_histogram;
  int64_t instructions;
  int64_t unroll;
  uint32_t line;
} proftune_flow_loop;
typedef struct proftune_flow_region {
  const size_t *blocks;
  size_t block_count;
} proftune_flow_region;
typedef struct proftune_flow_function_result {
  const char *name;
  const char *symbol;
  const char *file;
  uint64_t hash;
  const struct proftune_flow_block *const *blocks;
  const uint64_t *block_counts;
  size_t block_count;
  const struct proftune_flow_edge *edges;
  const uint64_t *edge_counts;
  size_t edge_count;
  const uint64_t *path_numbers;
  const uint64_t *path_counts;
  size_t path_count;
  uint64_t possible_paths;
  uint64_t unlisted_paths;
  uint64_t partial_paths;
  const struct proftune_flow_loop *const *loops;
  size_t loop_count;
  const struct proftune_flow_region *const *irreducible_regions;
  size_t irreducible_region_count;
  const size_t *edges_to_count;
  size_t edges_to_count_count;
  const size_t *cut_edges;
  size_t cut_edge_count;
  const size_t *unbalanced_blocks;
  size_t unbalanced_block_count;
  uint32_t line;
  bool has_paths;
} proftune_flow_function_result;
typedef struct proftune_flow_path_result {
  const size_t *edges;
  size_t edge_count;
  const size_t *blocks;
  size_t block_count;
  const uint32_t *lines;
  size_t line_count;
} proftune_flow_path_result;
typedef struct proftune_profile_record_options {
  size_t size;
  proftune_progress_callback on_progress;
  void *progress_data;
  const char *const *events;
  const char *command;
  int rate;
  int stdout_to_stderr;
} proftune_profile_record_options;
typedef struct proftune_repack_options {
  size_t size;
  const struct proftune_recording *const *recordings;
  size_t recording_count;
  double max_size_ratio;
  proftune_progress_callback on_progress;
  void *progress_data;
  const char *prepare;
  uint64_t runs;
  double budget_seconds;
  int any_filter;
  int newer_format;
  int stdout_to_stderr;
  int reserved;
} proftune_repack_options;
typedef struct proftune_slower_access {
  const uint64_t *selection;
  size_t dimension_count;
  double slowdown;
} proftune_slower_access;
typedef struct proftune_new_layout {
  const char *name;
  const uint64_t *shape;
  size_t dimension_count;
  const uint64_t *chunk;
  size_t chunk_dimension_count;
  const uint64_t *old_chunk;
  size_t old_chunk_dimension_count;
  const char *const *filters;
  size_t filter_count;
  const char *const *old_filters;
  size_t old_filter_count;
  const char *const *source_arguments;
  size_t source_argument_count;
  const struct proftune_slower_access *const *slower;
  size_t slower_count;
} proftune_new_layout;
typedef struct proftune_measurement {
  uint64_t reads;
  double cpu_seconds;
  double wall_seconds;
  uint64_t peak_rss;
} proftune_measurement;
typedef struct proftune_repacking_result {
  const char *why_not_written;
  const struct proftune_new_layout *const *datasets;
  size_t dataset_count;
  uint64_t bytes_before;
  uint64_t bytes_after;
  double rewrite_seconds;
  uint64_t break_even_runs;
  double predicted_speedup;
  double speedup;
  double speedup_low;
  double speedup_high;
  const struct proftune_measurement *measured_baseline;
  const struct proftune_measurement *measured_repacked;
  uint64_t runs;
  const char *const *warnings;
  size_t warning_count;
  enum proftune_verdict verdict;
} proftune_repacking_result;
typedef struct proftune_replay_options {
  size_t size;
  const struct proftune_settings *settings;
  proftune_progress_callback on_progress;
  void *progress_data;
} proftune_replay_options;
typedef struct proftune_cache_counts {
  int entry_type;
  const char *entry_type_name;
  uint64_t misses;
  uint64_t reloads;
  uint64_t bytes_read;
  uint64_t writes;
  uint64_t bytes_written;
  uint64_t peak_size;
} proftune_cache_counts;
typedef struct proftune_cache_sample {
  uint64_t accesses;
  uint64_t misses;
  uint64_t writes;
  uint64_t bytes_read;
  uint64_t max_size;
  uint64_t cur_size;
} proftune_cache_sample;
typedef struct proftune_file_replay {
  const char *path;
  uint64_t accesses;
  const struct proftune_cache_counts *total;
  const struct proftune_cache_counts *const *by_type;
  size_t type_count;
  const struct proftune_cache_sample *timeline;
  size_t sample_count;
  uint64_t final_max_size;
  uint64_t final_cur_size;
  uint64_t final_entries;
  double final_hit_rate;
  enum proftune_self_check self_check;
  int rank;
} proftune_file_replay;
typedef struct proftune_chunk_counts {
  uint64_t reads;
  uint64_t first_reads;
  uint64_t writes;
  uint64_t bytes_read;
  uint64_t bytes_written;
} proftune_chunk_counts;
typedef struct proftune_dataset_replay {
  const char *path;
  const char *name;
  const uint64_t *chunk;
  size_t dimension_count;
  uint64_t bytes_wanted;
  const struct proftune_chunk_counts *counts;
  int rank;
  bool is_filtered;
} proftune_dataset_replay;
typedef struct proftune_replay_result {
  const struct proftune_file_replay *const *files;
  size_t file_count;
  uint64_t events;
  uint64_t resident_bytes;
  const struct proftune_dataset_replay *const *datasets;
  size_t dataset_count;
  const uint32_t *missing_ranks;
  size_t missing_rank_count;
} proftune_replay_result;
typedef struct proftune_scaling_options {
  size_t size;
  const char *metric;
  const struct proftune_rules *rules;
  size_t top;
  size_t target;
  int weak;
  int reserved;
  const char *over;
} proftune_scaling_options;
typedef struct proftune_scaling_point {
  size_t ranks;
  size_t runs;
  double time;
  double speedup;
  double efficiency;
  double weak_speedup;
  double weak_efficiency;
  double size;
} proftune_scaling_point;
typedef struct proftune_fit {
  const char *term;
  double coefficient;
  const char *base_term;
  double base;
  double error;
  double predicted;
  double low;
  double high;
  double share;
  bool supported;
} proftune_fit;
typedef struct proftune_growth {
  const char *event;
  const double *values;
  const struct proftune_fit *fit;
} proftune_growth;
typedef struct proftune_predicted_total {
  double time;
  double low;
  double high;
  bool supported;
} proftune_predicted_total;
typedef struct proftune_scaling_result {
  const char *metric;
  size_t target;
  const struct proftune_scaling_point *const *points;
  size_t point_count;
  const struct proftune_growth *const *events;
  size_t event_count;
  const struct proftune_advice *const *advice;
  size_t advice_count;
  size_t best_ranks;
  const struct proftune_predicted_total *prediction;
} proftune_scaling_result;
typedef struct proftune_property {
  const char *name;
  size_t size;
  uint64_t value;
} proftune_property;
typedef struct proftune_statistics_options {
  size_t size;
  const double *quantiles;
  size_t quantile_count;
  size_t top;
  int order;
  int called_only;
  int population;
  int call_paths;
} proftune_statistics_options;
typedef struct proftune_event {
  const char *name;
  size_t id;
  enum proftune_event_kind kind;
  bool throttled;
  const char *const *groups;
  size_t group_count;
  const char *file;
  uint32_t line;
  uint32_t column;
  uint32_t end_line;
  uint32_t end_column;
} proftune_event;
typedef struct proftune_event_statistics {
  const struct proftune_event *event;
  size_t threads;
  size_t threads_called;
  double total;
  double mean;
  double variance;
  double standard_deviation;
  double min;
  size_t min_thread;
  double max;
  size_t max_thread;
  double imbalance;
  const double *quantiles;
} proftune_event_statistics;
typedef struct proftune_statistics_result {
  const char *metric;
  const double *fractions;
  size_t quantile_count;
  const struct proftune_event_statistics *const *events;
  size_t event_count;
  const char *unit;
} proftune_statistics_result;
typedef struct proftune_summary_options {
  size_t size;
  const char *metric;
  size_t top;
} proftune_summary_options;
typedef struct proftune_top_event {
  const struct proftune_event *event;
  double exclusive_sum;
  double inclusive_sum;
  double calls_sum;
} proftune_top_event;
typedef struct proftune_summary_result {
  const char *metric;
  double total;
  const struct proftune_top_event *const *top;
  size_t top_count;
} proftune_summary_result;
typedef struct proftune_timers_options {
  size_t size;
  uint64_t (*clock)(void *data);
  void *clock_data;
  int cpu_time;
  int reserved;
} proftune_timers_options;
typedef struct proftune_timer_reading {
  uint64_t calls;
  double inclusive_seconds;
  double exclusive_seconds;
  double inclusive_cpu_seconds;
  double exclusive_cpu_seconds;
  bool running;
} proftune_timer_reading;
typedef struct proftune_runs_result {
  const struct proftune_trial *const *trials;
  size_t trial_count;
} proftune_runs_result;
typedef struct proftune_select_options {
  size_t size;
  const char *const *events;
  const char *const *exclude;
  const char *const *groups;
  const char *threads;
} proftune_select_options;
typedef struct proftune_thread {
  uint32_t node;
  uint32_t context;
  uint32_t thread;
} proftune_thread;
typedef struct proftune_metadata {
  const char *const *keys;
  const char *const *values;
  size_t count;
} proftune_metadata;
typedef struct proftune_trial_result {
  const char *name;
  int64_t id;
  const char *source;
  const struct proftune_thread *threads;
  size_t thread_count;
  size_t original_threads;
  const char *const *metrics;
  size_t metric_count;
  const struct proftune_event *const *events;
  const struct proftune_event *const *event_map;
  size_t event_count;
  const struct proftune_event *const *user_events;
  size_t user_event_count;
  const struct proftune_event *main_event;
  double main_inclusive;
  const struct proftune_metadata *metadata;
  const struct proftune_metadata *thread_metadata;
  const char *const *warnings;
  size_t warning_count;
  const char *const *left_out;
  size_t left_out_count;
} proftune_trial_result;
typedef struct proftune_column {
  const uint32_t *threads;
  const double *values;
  size_t count;
} proftune_column;
typedef struct proftune_tune_options {
  size_t size;
  uint64_t memory;
  double read_latency_seconds;
  proftune_progress_callback on_progress;
  void *progress_data;
  const char *prepare;
  uint64_t runs;
  int no_verify;
  int stdout_to_stderr;
  double budget_seconds;
  int change_output;
  int reserved;
} proftune_tune_options;
typedef struct proftune_prediction {
  const struct proftune_settings *settings;
  const struct proftune_cache_config *config;
  uint64_t misses;
  uint64_t writes;
  uint64_t bytes_read;
  uint64_t reads;
  double seconds;
  uint64_t resident_bytes;
  const struct proftune_chunk_counts *chunks;
} proftune_prediction;
typedef struct proftune_tuning_result {
  const struct proftune_prediction *baseline;
  const struct proftune_prediction *recommended;
  const struct proftune_prediction *const *frontier;
  size_t frontier_count;
  const struct proftune_measurement *measured_baseline;
  const struct proftune_measurement *measured_recommended;
  uint64_t runs;
  double noise_seconds;
  const struct proftune_advice *const *advice;
  size_t advice_count;
  double read_latency_seconds;
  double write_latency_seconds;
  uint64_t chunk_bytes;
  const char *caller;
  const uint32_t *missing_ranks;
  size_t missing_rank_count;
  enum proftune_self_check self_check;
  enum proftune_verdict verdict;
  double speedup;
  double speedup_low;
  double speedup_high;
  const struct proftune_settings *candidate;
  const struct proftune_measurement *measured_candidate;
  uint64_t runs_to_settle;
  const struct proftune_explanation *explanation;
} proftune_tuning_result;
#ifdef __cplusplus
extern "C" {
#endif
enum proftune_status proftune_trial_advise(const struct proftune_trial *trial, const struct proftune_report_options *options, struct proftune_findings **findings);
enum proftune_status proftune_facts_advise(const struct proftune_facts *facts, const struct proftune_rules *rules, struct proftune_findings **findings);
enum proftune_status proftune_findings_get(const struct proftune_findings *findings, const struct proftune_findings_result **result);
enum proftune_status proftune_findings_render(const struct proftune_findings *findings, int form, size_t width, char **text);
void proftune_findings_free(struct proftune_findings *findings);
enum proftune_status proftune_average_add(const struct proftune_average *average, double value);
enum proftune_status proftune_average_reset(const struct proftune_average *average);
enum proftune_status proftune_average_read(const struct proftune_average *average, struct proftune_average_reading *reading);
enum proftune_status proftune_average_quantile(const struct proftune_average *average, double fraction, double *value);
void proftune_string_free(char *text);
enum proftune_status proftune_compare(const struct proftune_trial *const *before, size_t before_count, const struct proftune_trial *const *after, size_t after_count, const struct proftune_comparison_options *options, struct proftune_comparison **comparison);
enum proftune_status proftune_comparison_get(const struct proftune_comparison *comparison, const struct proftune_comparison_result **result);
enum proftune_status proftune_comparison_render(const struct proftune_comparison *comparison, int form, size_t width, char **text);
void proftune_comparison_free(struct proftune_comparison *comparison);
enum proftune_status proftune_cache_config_default(struct proftune_cache_config *config);
enum proftune_status proftune_cache_config_default_parallel(struct proftune_cache_config *config);
enum proftune_status proftune_cache_config_validate(const struct proftune_cache_config *config);
enum proftune_status proftune_cache_config_json(const struct proftune_cache_config *config, char **text);
enum proftune_status proftune_settings_from_config(const struct proftune_cache_config *config, struct proftune_settings **settings);
enum proftune_status proftune_settings_open(const char *path, struct proftune_settings **settings);
enum proftune_status proftune_settings_parse(const char *toml, struct proftune_settings **settings);
enum proftune_status proftune_settings_copy(const struct proftune_settings *settings, struct proftune_settings **copy);
enum proftune_status proftune_settings_write(const struct proftune_settings *settings, const char *path);
enum proftune_status proftune_settings_emit(const struct proftune_settings *settings, int language, char **text);
enum proftune_status proftune_settings_apply(const struct proftune_settings *settings, struct proftune_cache_config *config);
enum proftune_status proftune_settings_apply_chunk_cache(const struct proftune_settings *settings, size_t *nslots, size_t *nbytes, double *w0);
enum proftune_status proftune_settings_evict_on_close(const struct proftune_settings *settings, int *evicts);
enum proftune_status proftune_settings_for_file(const struct proftune_settings *settings, const char *path, struct proftune_settings **for_file);
enum proftune_status proftune_settings_json(const struct proftune_settings *settings, char **text);
void proftune_settings_free(struct proftune_settings *settings);
enum proftune_status proftune_trial_correlate(const struct proftune_trial *trial, const struct proftune_correlation_options *options, struct proftune_correlations **correlations);
enum proftune_status proftune_correlations_get(const struct proftune_correlations *correlations, const struct proftune_correlations_result **result);
enum proftune_status proftune_correlations_render(const struct proftune_correlations *correlations, int form, size_t width, char **text);
void proftune_correlations_free(struct proftune_correlations *correlations);
enum proftune_status proftune_explain(const char *const *argv, const struct proftune_explain_options *options, struct proftune_explanation **explanation);
enum proftune_status proftune_recording_explain(const struct proftune_recording *recording, const struct proftune_explain_options *options, struct proftune_explanation **explanation);
enum proftune_status proftune_explanation_copy(const struct proftune_explanation *explanation, struct proftune_explanation **copy);
enum proftune_status proftune_explanation_get(const struct proftune_explanation *explanation, const struct proftune_explanation_result **result);
enum proftune_status proftune_explanation_render(const struct proftune_explanation *explanation, int form, size_t width, char **text);
enum proftune_status proftune_explanation_trial(const struct proftune_explanation *explanation, struct proftune_trial **trial);
void proftune_explanation_free(struct proftune_explanation *explanation);
enum proftune_status proftune_facts_new(struct proftune_facts **facts);
enum proftune_status proftune_facts_assert(struct proftune_facts *facts, const char *kind, const char *name, const struct proftune_field *fields, size_t field_count);
enum proftune_status proftune_facts_remove(struct proftune_facts *facts, const char *name);
enum proftune_status proftune_facts_assert_trial(struct proftune_facts *facts, const struct proftune_trial *trial, double timer_cost_seconds);
enum proftune_status proftune_facts_assert_analyses(struct proftune_facts *facts, const struct proftune_trial *trial, const struct proftune_rules *rules, proftune_progress_callback on_progress, void *progress_data);
enum proftune_status proftune_facts_assert_statistics(struct proftune_facts *facts, const struct proftune_statistics *statistics);
enum proftune_status proftune_facts_assert_flow(struct proftune_facts *facts, const struct proftune_flow *flow);
enum proftune_status proftune_facts_assert_timed_flow(struct proftune_facts *facts, const struct proftune_flow *flow, const struct proftune_trial *samples);
enum proftune_status proftune_facts_assert_correlations(struct proftune_facts *facts, const struct proftune_correlations *correlations);
enum proftune_status proftune_facts_assert_comparison(struct proftune_facts *facts, const struct proftune_comparison *comparison);
enum proftune_status proftune_facts_assert_scaling(struct proftune_facts *facts, const struct proftune_scaling *scaling);
enum proftune_status proftune_facts_assert_replay(struct proftune_facts *facts, const struct proftune_replay *replay);
enum proftune_status proftune_facts_assert_tuning(struct proftune_facts *facts, const struct proftune_tuning *tuning);
enum proftune_status proftune_facts_assert_explanation(struct proftune_facts *facts, const struct proftune_explanation *explanation);
enum proftune_status proftune_facts_list(const struct proftune_facts *facts, const char *kind, struct proftune_fact_list **list);
enum proftune_status proftune_fact_list_get(const struct proftune_fact_list *list, const struct proftune_fact_list_result **result);
void proftune_fact_list_free(struct proftune_fact_list *list);
enum proftune_status proftune_facts_render(const struct proftune_facts *facts, int form, size_t width, char **text);
void proftune_facts_free(struct proftune_facts *facts);
enum proftune_status proftune_flow_cflags(char **text);
enum proftune_status proftune_flow_ldflags(char **text);
enum proftune_status proftune_flow_new(struct proftune_flow **flow);
enum proftune_status proftune_flow_open(const char *path, const struct proftune_open_options *options, struct proftune_flow **flow);
enum proftune_status proftune_flow_record(const char *const *argv, const char *out, const struct proftune_run_options *options, int *exit_status, struct proftune_flow **flow);
enum proftune_status proftune_flow_add(struct proftune_flow *flow, const struct proftune_flow_function *function);
enum proftune_status proftune_flow_merge(struct proftune_flow *flow, const struct proftune_flow *other);
enum proftune_status proftune_flow_write(const struct proftune_flow *flow, const char *path);
enum proftune_status proftune_flow_get(const struct proftune_flow *flow, const struct proftune_flow_result **result);
enum proftune_status proftune_flow_function_at(const struct proftune_flow *flow, size_t index, struct proftune_flow_function **function);
enum proftune_status proftune_flow_find(const struct proftune_flow *flow, const char *symbol, const char *file, uint64_t hash, struct proftune_flow_function **function);
enum proftune_status proftune_flow_render(const struct proftune_flow *flow, const char *function, size_t rows, int form, size_t width, char **text);
void proftune_flow_free(struct proftune_flow *flow);
enum proftune_status proftune_flow_function_new(const char *symbol, size_t block_count, const struct proftune_flow_edge *edges, size_t edge_count, struct proftune_flow_function **function);
enum proftune_status proftune_flow_function_set_source(struct proftune_flow_function *function, const char *file, uint32_t line);
enum proftune_status proftune_flow_function_set_block(struct proftune_flow_function *function, size_t block, const uint32_t *lines, size_t line_count, int64_t instructions, int has_call);
enum proftune_status proftune_flow_function_set_loop_size(struct proftune_flow_function *function, size_t loop_number, int64_t instructions, int64_t unroll);
enum proftune_status proftune_flow_function_add_edge_counts(struct proftune_flow_function *function, const size_t *edges, const uint64_t *counts, size_t count);
enum proftune_status proftune_flow_function_add_path(struct proftune_flow_function *function, uint64_t number, uint64_t times, int with_edges);
enum proftune_status proftune_flow_function_add_trips(struct proftune_flow_function *function, size_t loop_number, uint64_t trips, uint64_t times);
enum proftune_status proftune_flow_function_get(const struct proftune_flow_function *function, const struct proftune_flow_function_result **result);
enum proftune_status proftune_flow_function_path_number(const struct proftune_flow_function *function, const size_t *edges, size_t edge_count, uint64_t *number);
enum proftune_status proftune_flow_function_path(const struct proftune_flow_function *function, uint64_t number, struct proftune_flow_path **path);
enum proftune_status proftune_flow_function_render(const struct proftune_flow_function *function, int form, size_t width, char **text);
enum proftune_status proftune_flow_function_dot(const struct proftune_flow_function *function, char **text);
void proftune_flow_function_free(struct proftune_flow_function *function);
enum proftune_status proftune_flow_path_get(const struct proftune_flow_path *path, const struct proftune_flow_path_result **result);
void proftune_flow_path_free(struct proftune_flow_path *path);
enum proftune_status proftune_tuning_report(const struct proftune_tuning *tuning, const char *path);
enum proftune_status proftune_explanation_report(const struct proftune_explanation *explanation, const char *path);
enum proftune_status proftune_repacking_report(const struct proftune_repacking *repacking, const char *path);
enum proftune_status proftune_trial_report(const struct proftune_trial *trial, const char *path, const struct proftune_report_options *options);
enum proftune_status proftune_comparison_report(const struct proftune_comparison *comparison, const char *path);
enum proftune_status proftune_scaling_report(const struct proftune_scaling *scaling, const char *path);
enum proftune_status proftune_flow_report(const struct proftune_flow *flow, const char *path, const struct proftune_report_options *options);
enum proftune_status proftune_profile_record(const char *const *argv, const char *folder, const struct proftune_profile_record_options *options, int *exit_status);
enum proftune_status proftune_run(const char *const *argv, const struct proftune_run_options *options, int *exit_status);
enum proftune_status proftune_record(const char *const *argv, const char *folder, const struct proftune_run_options *options, int *exit_status);
enum proftune_status proftune_record_calls(const char *const *argv, const char *folder, const struct proftune_run_options *options, int *exit_status);
enum proftune_status proftune_recording_open(const char *path, struct proftune_recording **recording);
void proftune_recording_free(struct proftune_recording *recording);
enum proftune_status proftune_repack(const char *file, const char *out, const char *const *argv, const struct proftune_repack_options *options, struct proftune_repacking **repacking);
enum proftune_status proftune_repacking_get(const struct proftune_repacking *repacking, const struct proftune_repacking_result **result);
enum proftune_status proftune_repacking_render(const struct proftune_repacking *repacking, int form, size_t width, char **text);
void proftune_repacking_free(struct proftune_repacking *repacking);
enum proftune_status proftune_recording_replay(const struct proftune_recording *recording, const struct proftune_replay_options *options, struct proftune_replay **replay);
enum proftune_status proftune_replay_get(const struct proftune_replay *replay, const struct proftune_replay_result **result);
enum proftune_status proftune_replay_render(const struct proftune_replay *replay, int form, size_t width, char **text);
void proftune_replay_free(struct proftune_replay *replay);
enum proftune_status proftune_rules_new(struct proftune_rules **rules);
enum proftune_status proftune_rules_add_file(struct proftune_rules *rules, const char *path);
enum proftune_status proftune_rules_add_text(struct proftune_rules *rules, const char *toml);
void proftune_rules_free(struct proftune_rules *rules);
enum proftune_status proftune_scale(const struct proftune_trial *const *runs, size_t count, const struct proftune_scaling_options *options, struct proftune_scaling **scaling);
enum proftune_status proftune_scaling_get(const struct proftune_scaling *scaling, const struct proftune_scaling_result **result);
enum proftune_status proftune_scaling_render(const struct proftune_scaling *scaling, int form, size_t width, char **text);
void proftune_scaling_free(struct proftune_scaling *scaling);
enum proftune_status proftune_settings_new(struct proftune_settings **settings);
enum proftune_status proftune_settings_set(struct proftune_settings *settings, const char *name, const char *value);
enum proftune_status proftune_settings_get(const struct proftune_settings *settings, const char *name, char **value);
enum proftune_status proftune_settings_validate(const struct proftune_settings *settings);
enum proftune_status proftune_settings_add_file_section(struct proftune_settings *settings, const char *pattern, const struct proftune_settings *section);
enum proftune_status proftune_settings_add_dataset_section(struct proftune_settings *settings, const char *pattern, const struct proftune_settings *section);
enum proftune_status proftune_settings_for_dataset(const struct proftune_settings *settings, const char *path, struct proftune_settings **for_dataset);
enum proftune_status proftune_settings_property(const struct proftune_settings *settings, size_t index, struct proftune_property *property);
enum proftune_status proftune_trial_statistics(const struct proftune_trial *trial, const char *metric, int value_type, const struct proftune_statistics_options *options, struct proftune_statistics **statistics);
enum proftune_status proftune_statistics_get(const struct proftune_statistics *statistics, const struct proftune_statistics_result **result);
enum proftune_status proftune_statistics_render(const struct proftune_statistics *statistics, int form, size_t width, char **text);
void proftune_statistics_free(struct proftune_statistics *statistics);
const char *proftune_last_error(void);
const char *proftune_version(void);
enum proftune_status proftune_trial_summarize(const struct proftune_trial *trial, const struct proftune_summary_options *options, struct proftune_summary **summary);
enum proftune_status proftune_summary_get(const struct proftune_summary *summary, const struct proftune_summary_result **result);
enum proftune_status proftune_summary_render(const struct proftune_summary *summary, int form, size_t width, char **text);
void proftune_summary_free(struct proftune_summary *summary);
enum proftune_status proftune_timers_new(const char *name, struct proftune_timers **timers);
enum proftune_status proftune_timers_new_with(const char *name, const struct proftune_timers_options *options, struct proftune_timers **timers);
enum proftune_status proftune_timers_global(const struct proftune_timers **timers);
enum proftune_status proftune_timers_set_metadata(const struct proftune_timers *timers, const char *key, const char *value);
enum proftune_status proftune_timers_timer(const struct proftune_timers *timers, const char *name, struct proftune_timer **timer);
enum proftune_status proftune_timers_overall(const struct proftune_timers *timers, struct proftune_timer **timer);
enum proftune_status proftune_timers_average(const struct proftune_timers *timers, const struct proftune_timer *under, const char *name, struct proftune_average **average);
enum proftune_status proftune_timers_render(const struct proftune_timers *timers, int form, size_t width, char **text);
enum proftune_status proftune_timers_print(const struct proftune_timers *timers, FILE *file);
enum proftune_status proftune_timers_format(const struct proftune_timers *timers, char *buffer, size_t size, size_t *length);
enum proftune_status proftune_timers_trial(const struct proftune_timers *timers, struct proftune_trial **trial);
enum proftune_status proftune_timers_write(const struct proftune_timers *timers, const char *folder);
void proftune_timers_free(struct proftune_timers *timers);
enum proftune_status proftune_timer_start(const struct proftune_timer *timer);
enum proftune_status proftune_timer_stop(const struct proftune_timer *timer);
enum proftune_status proftune_timer_end_scope(const struct proftune_timer *timer);
enum proftune_status proftune_timer_set_group(const struct proftune_timer *timer, const char *group);
enum proftune_status proftune_timer_reset(const struct proftune_timer *timer);
enum proftune_status proftune_timer_read(const struct proftune_timer *timer, struct proftune_timer_reading *reading);
enum proftune_status proftune_trial_open(const char *path, const struct proftune_open_options *options, struct proftune_trial **trial);
enum proftune_status proftune_runs_open(const char *path, const struct proftune_open_options *options, struct proftune_runs **runs);
enum proftune_status proftune_runs_get(const struct proftune_runs *runs, const struct proftune_runs_result **result);
void proftune_runs_free(struct proftune_runs *runs);
enum proftune_status proftune_trial_select(const struct proftune_trial *trial, const struct proftune_select_options *filter, struct proftune_trial **part);
enum proftune_status proftune_trial_derive(const struct proftune_trial *trial, const char *expression, struct proftune_trial **derived);
enum proftune_status proftune_trial_write(const struct proftune_trial *trial, const char *path, int format, const char *metric);
enum proftune_status proftune_trial_copy(const struct proftune_trial *trial, struct proftune_trial **copy);
void proftune_trial_free(struct proftune_trial *trial);
enum proftune_status proftune_trial_get(const struct proftune_trial *trial, const struct proftune_trial_result **result);
enum proftune_status proftune_trial_builder_new(const struct proftune_trial *from, struct proftune_trial_builder **builder);
enum proftune_status proftune_trial_builder_put(struct proftune_trial_builder *builder, struct proftune_thread thread, const char *event, const char *metric, int value_type, double value);
enum proftune_status proftune_trial_builder_put_metadata(struct proftune_trial_builder *builder, const struct proftune_thread *thread, const char *key, const char *value);
enum proftune_status proftune_trial_builder_add_event(struct proftune_trial_builder *builder, const char *event, const char *groups);
enum proftune_status proftune_trial_builder_describe(struct proftune_trial_builder *builder, const char *name, int64_t id, size_t original_threads);
enum proftune_status proftune_trial_builder_finish(struct proftune_trial_builder *builder, struct proftune_trial **trial);
void proftune_trial_builder_free(struct proftune_trial_builder *builder);
const char *proftune_value_type_name(int value_type);
enum proftune_status proftune_trial_metric(const struct proftune_trial *trial, int role, const char **metric);
enum proftune_status proftune_trial_column(const struct proftune_trial *trial, const char *event, const char *metric, int value_type, struct proftune_column *column);
enum proftune_status proftune_trial_value(const struct proftune_trial *trial, int64_t thread, const char *event, const char *metric, int value_type, double *value);
enum proftune_status proftune_trial_sort_events(const struct proftune_trial *trial, int64_t thread, const char *metric, int value_type, size_t count, size_t *indexes, double *values);
enum proftune_status proftune_tune(const char *const *argv, const struct proftune_tune_options *options, struct proftune_tuning **tuning);
enum proftune_status proftune_recording_tune(const struct proftune_recording *recording, const struct proftune_tune_options *options, struct proftune_tuning **tuning);
enum proftune_status proftune_tuning_get(const struct proftune_tuning *tuning, const struct proftune_tuning_result **result);
enum proftune_status proftune_tuning_render(const struct proftune_tuning *tuning, int form, size_t width, char **text);
void proftune_tuning_free(struct proftune_tuning *tuning);
#ifdef __cplusplus
}
#endif
#endif  
