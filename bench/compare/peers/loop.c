#include "loop.h"

#include <stdlib.h>

GEOSGeometry *part_new(const double *x, const double *y, const int *ends, int rings) {
    GEOSGeometry **made = malloc(rings * sizeof *made);
    for (int i = 0, start = 0; i < rings; start = ends[i++])
        made[i] = GEOSGeom_createLinearRing(GEOSCoordSeq_copyFromArrays(x + start, y + start, NULL, NULL, ends[i] - start));
    GEOSGeometry *part = GEOSGeom_createPolygon(made[0], made + 1, rings - 1);
    free(made);
    return part;
}

const GEOSPreparedGeometry *part_prepare(const GEOSGeometry *part, double x, double y) {
    const GEOSPreparedGeometry *prepared = GEOSPrepare(part);
    // The first query goes without an index and the second builds it.
    GEOSPreparedIntersectsXY(prepared, x, y);
    GEOSPreparedIntersectsXY(prepared, x, y);
    return prepared;
}

typedef double Four __attribute__((vector_size(32), aligned(8)));

static inline unsigned holders(const Node *n, double x, double y) {
    unsigned mask = 0;
    for (int i = 0; i < FANOUT; i += 4) {
#ifdef __AVX__
        mask |= __builtin_ia32_movmskpd256((Four)((*(Four *)&n->min_x[i] <= x) & (*(Four *)&n->max_x[i] >= x) &
                                                  (*(Four *)&n->min_y[i] <= y) & (*(Four *)&n->max_y[i] >= y))) << i;
#else
        for (int j = i; j < i + 4; j++)
            mask |= ((n->min_x[j] <= x) & (n->max_x[j] >= x) & (n->min_y[j] <= y) & (n->max_y[j] >= y)) << j;
#endif
    }
    return mask;
}

static inline int is_inside(const Node *nodes, int root, const GEOSPreparedGeometry **parts, double x, double y) {
    int waiting[16 * FANOUT];
    waiting[0] = root;
    for (int n = 1; n > 0;) {
        const Node *node = nodes + waiting[--n];
        for (unsigned mask = holders(node, x, y); mask; mask &= mask - 1) {
            int child = node->child[__builtin_ctz(mask)];
            if (child >= 0) waiting[n++] = child;
            else if (GEOSPreparedIntersectsXY(parts[~child], x, y) == 1) return 1;
        }
    }
    return 0;
}

void classify(const Node *nodes, int root, const GEOSPreparedGeometry **parts, const double *x, const double *y, long n, unsigned char *inside) {
    for (long i = 0; i < n; i++) inside[i / 8] |= is_inside(nodes, root, parts, x[i], y[i]) << i % 8;
}

void start(void) { initGEOS(NULL, NULL); }
