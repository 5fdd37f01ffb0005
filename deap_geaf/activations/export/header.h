/* A model evolved with deap_geaf, in C99. It needs math.h, and no heap.
 *
 * Flash: $flash bytes of weights, tables and names. The code comes on top,
 *        with whatever functions of math.h the activations call.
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

/* The label of a class; for a regression, the name of a value. */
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

/* A row of values for each form in which the networks read the numbers and dates, and then
 * the flags for missing ones, the categories and the dates' cycles. */
static inline void ${prefix}_encode(const double *columns, float *values, float *others) {
    static const struct { double mean, scale; int column; float numbers[$numbers]; } numeric[] = {
        $scalings
    };
    for (int c = 0; c < $numeric; c++) {
        const float *numbers = numeric[c].numbers; /* what fills a gap, then the quantiles' knots */
        const float x = (float)((columns[numeric[c].column] - numeric[c].mean) / numeric[c].scale);
        $values
    }
    (void)others;
    $others
}

$functions

/* Adds a network's probabilities, or its standardised values, to the total. */
static inline void ${prefix}_add(const float *last, double *total) {
    $decode
}

/* Writes a probability for each class, or each value. Returns the likeliest class, 0 for a
 * regression, or -1 if the row drives an activation outside its domain. */
static inline int ${prefix}_predict(const double *columns, double *outputs) {
    /* A bank has, for each column and neuron, a slope, a shift and a weight for each sum.
     * A dense layer has a row of weights for each input, and then the biases. */
    static const float weights[] = {
        $weights
    };
    /* A bank's sizes are its neurons and sums; a dense layer's are its inputs and units. */
    enum { START, BANK, DENSE, LAST };
    static const struct { short kind, value; int reads, writes; float (*f)(float); } steps[] = {
        $steps
    };
    float values[$n_values], inputs[$inputs], buffers[2][$widest];
    const float *weight = weights, *below = inputs;
    int best = 0, filled = 0;

    ${prefix}_encode(columns, values, inputs + $numeric);
    for (int k = 0; k < ${PREFIX}_OUTPUTS; k++) outputs[k] = 0;
    for (unsigned s = 0; s < sizeof steps / sizeof steps[0]; s++) {
        const int reads = steps[s].reads, writes = steps[s].writes;
        const float *value = values + steps[s].value * $numeric;
        if (steps[s].kind == START) {
            for (int c = 0; c < $numeric; c++) inputs[c] = value[c];
            below = inputs;
            filled = writes;
        } else if (steps[s].kind == BANK) {
            float *sums = inputs + filled;
            for (int i = 0; i < writes * $numeric; i++) sums[i] = 0;
            for (int c = 0; c < $numeric; c++) {
                for (int k = 0; k < reads; k++, weight += 2 + writes) {
                    const float neuron = steps[s].f(weight[0] * value[c] + weight[1]);
                    for (int d = 0; d < writes; d++) sums[d * $numeric + c] += neuron * weight[2 + d];
                }
            }
            filled += writes * $numeric;
        } else {
            float *sums = buffers[s % 2];
            for (int u = 0; u < writes; u++) sums[u] = 0;
            for (int i = 0; i < reads; i++, weight += writes) {
                const float input = below[i];
                for (int u = 0; u < writes; u++) sums[u] += input * weight[u];
            }
            for (int u = 0; u < writes; u++) sums[u] = steps[s].f(sums[u] + *weight++);
            if (steps[s].kind == LAST) ${prefix}_add(sums, outputs);
            below = sums;
        }
    }
    $restore
    for (int k = 0; k < ${PREFIX}_OUTPUTS; k++) {
        if (!isfinite(outputs[k])) return -1;
        if (k < $classes && outputs[k] > outputs[best]) best = k;
    }
    return best;
}

#endif
