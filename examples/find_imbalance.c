// Prints a profile's most imbalanced events and strongest correlations. Usage: find_imbalance PROFILE
#include <proftune.h>
#include <stdio.h>
#include <stdlib.h>

static void check(proftune_status status) {
    if (status != PROFTUNE_OK) {
        fprintf(stderr, "%s\n", proftune_last_error());
        exit(1);
    }
}

int main(int argc, char **argv) {
    proftune_trial *trial;
    const proftune_trial_result *info;
    check(proftune_trial_open(argc > 1 ? argv[1] : ".", NULL, &trial));
    check(proftune_trial_get(trial, &info));

    proftune_statistics_options most_imbalanced = {.size = sizeof most_imbalanced, .order = PROFTUNE_ORDER_IMBALANCE, .top = 3};
    proftune_statistics *statistics;
    const proftune_statistics_result *spread;
    check(proftune_trial_statistics(trial, NULL, PROFTUNE_EXCLUSIVE, &most_imbalanced, &statistics));
    check(proftune_statistics_get(statistics, &spread));
    puts("Perfect balance would recover:");
    for (size_t i = 0; i < spread->event_count; i++) {
        const proftune_event_statistics *row = spread->events[i];
        printf("  %.2f s on rank %u  %s\n", row->imbalance / 1e6, (unsigned)info->threads[row->max_thread].node, row->event->name);
    }

    proftune_correlation_options strongest = {.size = sizeof strongest, .min_share = 0.01, .top = 3};
    proftune_correlations *correlations;
    const proftune_correlations_result *found;
    check(proftune_trial_correlate(trial, &strongest, &correlations));
    check(proftune_correlations_get(correlations, &found));
    puts("Strongest correlations:");
    for (size_t i = 0; i < found->pair_count; i++) {
        const proftune_pair *pair = found->pairs[i];
        printf("  %+.4f  %s  with  %s\n", pair->correlation, pair->baseline->event, pair->comparison->event);
    }

    proftune_correlations_free(correlations);
    proftune_statistics_free(statistics);
    proftune_trial_free(trial);
    return 0;
}
