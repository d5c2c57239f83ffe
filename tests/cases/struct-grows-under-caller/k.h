typedef struct {
  unsigned temperature, power;
#if NEW
  unsigned link_errors[2];
#endif
} k_metrics;
void k_read_metrics(k_metrics *out);
