// A range for each array of the result structs, named after its field: for (auto &event : proftune::events(result)).
#ifndef PROFTUNE_ARRAYS_HPP
#define PROFTUNE_ARRAYS_HPP

#include "../proftune.h"
#include "span.hpp"

namespace proftune {

#define PROFTUNE_RANGE(Range, owner, array, count) \
    inline auto array(const owner &from) noexcept { return Range(from.array, from.count); }

// Advice
PROFTUNE_RANGE(Span, proftune_advice, evidence_names, evidence_count)
PROFTUNE_RANGE(Span, proftune_advice, evidence_values, evidence_count)
PROFTUNE_RANGE(Span, proftune_data_needed, not_possible, not_possible_count)
PROFTUNE_RANGE(Span, proftune_data_needed, environment, environment_count)
PROFTUNE_RANGE(List, proftune_findings_result, advice, advice_count)
PROFTUNE_RANGE(List, proftune_fact_list_result, facts, fact_count)
PROFTUNE_RANGE(Span, proftune_fact, fields, field_count)

// Replays and tunings
PROFTUNE_RANGE(List, proftune_replay_result, files, file_count)
PROFTUNE_RANGE(List, proftune_replay_result, datasets, dataset_count)
PROFTUNE_RANGE(Span, proftune_replay_result, missing_ranks, missing_rank_count)
PROFTUNE_RANGE(List, proftune_file_replay, by_type, type_count)
PROFTUNE_RANGE(Span, proftune_file_replay, timeline, sample_count)
PROFTUNE_RANGE(Span, proftune_dataset_replay, chunk, dimension_count)
PROFTUNE_RANGE(List, proftune_tuning_result, frontier, frontier_count)
PROFTUNE_RANGE(List, proftune_tuning_result, advice, advice_count)
PROFTUNE_RANGE(Span, proftune_tuning_result, missing_ranks, missing_rank_count)

// Explanations
PROFTUNE_RANGE(List, proftune_explanation_result, files, file_count)
PROFTUNE_RANGE(List, proftune_explanation_result, datasets, dataset_count)
PROFTUNE_RANGE(List, proftune_explanation_result, sites, site_count)
PROFTUNE_RANGE(List, proftune_explanation_result, processes, process_count)
PROFTUNE_RANGE(List, proftune_explanation_result, timeline, slice_count)
PROFTUNE_RANGE(List, proftune_explanation_result, acceleration, share_count)
PROFTUNE_RANGE(List, proftune_explanation_result, advice, advice_count)
PROFTUNE_RANGE(Span, proftune_explanation_result, warnings, warning_count)
PROFTUNE_RANGE(Span, proftune_dataset_cost, shape, dimension_count)
PROFTUNE_RANGE(Span, proftune_dataset_cost, chunk, chunk_dimension_count)
PROFTUNE_RANGE(Span, proftune_dataset_cost, filters, filter_count)

// Repackings
PROFTUNE_RANGE(List, proftune_repacking_result, datasets, dataset_count)
PROFTUNE_RANGE(Span, proftune_repacking_result, warnings, warning_count)
PROFTUNE_RANGE(Span, proftune_new_layout, shape, dimension_count)
PROFTUNE_RANGE(Span, proftune_new_layout, chunk, chunk_dimension_count)
PROFTUNE_RANGE(Span, proftune_new_layout, old_chunk, old_chunk_dimension_count)
PROFTUNE_RANGE(Span, proftune_new_layout, filters, filter_count)
PROFTUNE_RANGE(Span, proftune_new_layout, old_filters, old_filter_count)
PROFTUNE_RANGE(Span, proftune_new_layout, source_arguments, source_argument_count)
PROFTUNE_RANGE(List, proftune_new_layout, slower, slower_count)
PROFTUNE_RANGE(Span, proftune_slower_access, selection, dimension_count)

// Trials
PROFTUNE_RANGE(Span, proftune_trial_result, threads, thread_count)
PROFTUNE_RANGE(Span, proftune_trial_result, metrics, metric_count)
PROFTUNE_RANGE(List, proftune_trial_result, events, event_count)
PROFTUNE_RANGE(List, proftune_trial_result, event_map, event_count)
PROFTUNE_RANGE(List, proftune_trial_result, user_events, user_event_count)
PROFTUNE_RANGE(Span, proftune_trial_result, thread_metadata, thread_count)
PROFTUNE_RANGE(Span, proftune_trial_result, warnings, warning_count)
PROFTUNE_RANGE(Span, proftune_trial_result, left_out, left_out_count)
PROFTUNE_RANGE(Span, proftune_event, groups, group_count)
PROFTUNE_RANGE(Span, proftune_metadata, keys, count)
PROFTUNE_RANGE(Span, proftune_metadata, values, count)
PROFTUNE_RANGE(Span, proftune_column, threads, count)
PROFTUNE_RANGE(Span, proftune_column, values, count)

// Analyses
PROFTUNE_RANGE(List, proftune_summary_result, top, top_count)
PROFTUNE_RANGE(Span, proftune_statistics_result, fractions, quantile_count)
PROFTUNE_RANGE(List, proftune_statistics_result, events, event_count)
PROFTUNE_RANGE(List, proftune_correlations_result, pairs, pair_count)
PROFTUNE_RANGE(List, proftune_correlations_result, constant, constant_count)
PROFTUNE_RANGE(List, proftune_correlations_result, incomplete, incomplete_count)
PROFTUNE_RANGE(List, proftune_comparison_result, events, event_count)
PROFTUNE_RANGE(List, proftune_comparison_result, advice, advice_count)
PROFTUNE_RANGE(List, proftune_scaling_result, points, point_count)
PROFTUNE_RANGE(List, proftune_scaling_result, events, event_count)
PROFTUNE_RANGE(List, proftune_scaling_result, advice, advice_count)

// Flow profiles
PROFTUNE_RANGE(List, proftune_flow_result, stale, stale_count)
PROFTUNE_RANGE(Span, proftune_flow_result, warnings, warning_count)
PROFTUNE_RANGE(List, proftune_flow_function_result, blocks, block_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, block_counts, block_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, edges, edge_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, edge_counts, edge_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, path_numbers, path_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, path_counts, path_count)
PROFTUNE_RANGE(List, proftune_flow_function_result, loops, loop_count)
PROFTUNE_RANGE(List, proftune_flow_function_result, irreducible_regions, irreducible_region_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, edges_to_count, edges_to_count_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, cut_edges, cut_edge_count)
PROFTUNE_RANGE(Span, proftune_flow_function_result, unbalanced_blocks, unbalanced_block_count)
PROFTUNE_RANGE(Span, proftune_flow_block, lines, line_count)
PROFTUNE_RANGE(Span, proftune_flow_loop, blocks, block_count)
PROFTUNE_RANGE(Span, proftune_flow_loop, exits, exit_count)
PROFTUNE_RANGE(Span, proftune_flow_region, blocks, block_count)
PROFTUNE_RANGE(Span, proftune_flow_path_result, edges, edge_count)
PROFTUNE_RANGE(Span, proftune_flow_path_result, blocks, block_count)
PROFTUNE_RANGE(Span, proftune_flow_path_result, lines, line_count)

#undef PROFTUNE_RANGE

// The result has the length of these two.
inline Span<double> quantiles(const proftune_statistics_result &result,
                              const proftune_event_statistics &event) noexcept {
    return Span(event.quantiles, result.quantile_count);
}
inline Span<double> values(const proftune_scaling_result &result, const proftune_growth &event) noexcept {
    return Span(event.values, result.point_count);
}

// Empty if they were not counted.
inline Span<uint64_t> trip_histogram(const proftune_flow_loop &loop) noexcept {
    return Span(loop.trip_histogram, PROFTUNE_FLOW_SLOTS);
}
inline Span<uint64_t> iteration_histogram(const proftune_flow_loop &loop) noexcept {
    return Span(loop.iteration_histogram, PROFTUNE_FLOW_SLOTS);
}

}  // namespace proftune

#endif
