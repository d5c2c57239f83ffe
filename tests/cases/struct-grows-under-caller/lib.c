#include "k.h"
void k_read_metrics(k_metrics *out) { *out = (k_metrics){60, 250}; }
