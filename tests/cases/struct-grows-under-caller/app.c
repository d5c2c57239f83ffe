#include <stdio.h>
#include "k.h"
struct { k_metrics metrics; unsigned neighbour; } state = {.neighbour = 7};
int main(void) { k_read_metrics(&state.metrics); printf("neighbour %u\n", state.neighbour); }
