/* Controllers evolved with deap_geaf, in C99. It needs math.h, and no heap.
 *
 *     ${prefix}_memory memory;
 *     float observation[${PREFIX}_OBSERVATIONS], action[${PREFIX}_ACTIONS];
 *     ${prefix}_reset(&memory);                          // before each episode
 *     ${prefix}_act(task, &memory, observation, action); // at each step
 *
 * A task is a place in ${prefix}_tasks. An array is flat, row by row, and a discrete observation
 * or action is one whole number. Do not compile with -ffast-math, which assumes that there is
 * no NAN.
 */
#ifndef ${PREFIX}_H
#define ${PREFIX}_H

#include <math.h>

#define ${PREFIX}_TASKS $count
/* The most that any task has. */
#define ${PREFIX}_OBSERVATIONS $observations
#define ${PREFIX}_ACTIONS $actions

typedef struct { float values[$memory]; } ${prefix}_memory;

$functions

static const struct {
    const char *name;
    /* A discrete observation is one of `choices` numbers from `first` on. */
    int observations, first, choices, actions, remembered;
    float (*step)(const float *, const float *, float *, float *);
} ${prefix}_tasks[] = {
    $tasks
};

static inline void ${prefix}_reset(${prefix}_memory *memory) {
    for (int i = 0; i < $memory; i++) memory->values[i] = 0;
}

/* Writes the action and returns 0. For an unknown task, an observation that the task cannot have,
 * or outputs that are not finite, it changes nothing and returns -1. */
static inline int ${prefix}_act(
    int task, ${prefix}_memory *memory, const float *observation, float *action
) {
    float next[$memory], chosen[$actions];
    if (task < 0 || task >= ${PREFIX}_TASKS) return -1;
    for (int i = 0; i < ${prefix}_tasks[task].observations; i++) {
        if (!isfinite(observation[i])) return -1;
    }
    if (${prefix}_tasks[task].choices) {
        const float place = observation[0] - ${prefix}_tasks[task].first;
        if (place < 0 || place >= ${prefix}_tasks[task].choices || place != floorf(place)) return -1;
    }
    if (!isfinite(${prefix}_tasks[task].step(observation, memory->values, next, chosen))) return -1;
    for (int i = 0; i < ${prefix}_tasks[task].remembered; i++) memory->values[i] = next[i];
    for (int i = 0; i < ${prefix}_tasks[task].actions; i++) action[i] = chosen[i];
    return 0;
}

#endif
