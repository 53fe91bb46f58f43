#include <geos_c.h>

#define FANOUT 8

// Node is a node of a packed R-tree. A negative child is the complement of a part's number.
typedef struct {
    double min_x[FANOUT], min_y[FANOUT], max_x[FANOUT], max_y[FANOUT];
    int child[FANOUT];
} Node;

void start(void);
GEOSGeometry *part_new(const double *x, const double *y, const int *ends, int rings);
const GEOSPreparedGeometry *part_prepare(const GEOSGeometry *part, double x, double y);
void classify(const Node *nodes, int root, const GEOSPreparedGeometry **parts, const double *x, const double *y, long n, unsigned char *inside);
