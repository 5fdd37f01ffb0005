/* A model evolved with deap_geaf, in C99. It needs math.h, and no heap.
 *
 * Flash: $flash bytes of weights and names. On a Cortex-M4 the code adds about 4 KB, 140 bytes a
 *        column, and whatever functions of math.h the activations call.
 * RAM:   $ram bytes of buffers on the stack while it predicts, and nothing static.
 *
 *     double columns[${PREFIX}_COLUMNS], outputs[${PREFIX}_OUTPUTS];
 *     int answer = ${prefix}_predict(columns, outputs);
 *
 * The columns are those of ${prefix}_column_name. Give NAN for a missing number, a date as seconds
 * since 1970, and for text what ${prefix}_category returns. Do not compile with -ffast-math,
 * which assumes that there is no NAN.
 */
#ifndef ${PREFIX}_H
#define ${PREFIX}_H

#include <math.h>

#define ${PREFIX}_COLUMNS $columns
#define ${PREFIX}_OUTPUTS $outputs
#define ${PREFIX}_FLASH_BYTES $flash
#define ${PREFIX}_RAM_BYTES $ram

static inline const char *${prefix}_column_name(int column) {
    static const char *const names[] = {
        $names
    };
    return names[column];
}

/* The label of a class; for a regression, the name of the value. */
static inline const char *${prefix}_label(int output) {
    static const char *const labels[] = {
        $labels
    };
    return labels[output];
}

/* What a column takes for a text, which must match to the byte. "" is a missing one. */
static inline double ${prefix}_category(int column, const char *text) {
    static const struct { int column, index; const char *text; } levels[] = {
        $levels
    };
    for (int i = 0; levels[i].text; i++) {
        const char *known = levels[i].text, *given = text ? text : "";
        while (*known && *known == *given) {
            known++;
            given++;
        }
        if (levels[i].column == column && *known == *given) return levels[i].index;
    }
    return -1; /* unseen */
}

static inline void ${prefix}_encode(const double *columns, float *inputs) {
    $encode
}

$functions

/* Adds a network's probabilities, or its standardised value, to the total. */
static inline void ${prefix}_add(const float *last, double *total) {
    $decode
}

/* Writes a probability for each class, or the value. Returns the likeliest class, 0 for a
 * regression, or -1 if the row drives an activation outside its domain. */
static inline int ${prefix}_predict(const double *columns, double *outputs) {
    /* For each layer of each network: a row for each input, then the biases. */
    static const float weights[] = {
        $weights
    };
    static const struct { int inputs, units, is_last; float (*activate)(float); } layers[] = {
        $layers
    };
    float inputs[$inputs], buffers[2][$widest];
    const float *weight = weights, *values = inputs;
    int best = 0;

    ${prefix}_encode(columns, inputs);
    for (int k = 0; k < ${PREFIX}_OUTPUTS; k++) outputs[k] = 0;
    for (unsigned l = 0; l < sizeof layers / sizeof layers[0]; l++) {
        float *sums = buffers[l % 2];
        const int units = layers[l].units;
        for (int u = 0; u < units; u++) sums[u] = 0;
        for (int i = 0; i < layers[l].inputs; i++, weight += units) {
            const float value = values[i];
            for (int u = 0; u < units; u++) sums[u] += value * weight[u];
        }
        for (int u = 0; u < units; u++) sums[u] = layers[l].activate(sums[u] + *weight++);
        if (layers[l].is_last) ${prefix}_add(sums, outputs);
        values = layers[l].is_last ? inputs : sums;
    }
    for (int k = 0; k < ${PREFIX}_OUTPUTS; k++) {
        $restore
        if (!isfinite(outputs[k])) return -1;
        if (outputs[k] > outputs[best]) best = k;
    }
    return best;
}

#endif
