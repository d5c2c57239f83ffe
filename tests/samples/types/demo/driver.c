#include "tinycl.h"

static int launch(struct tcl_device *device, const char *kernel) { return kernel ? 0 : -1; }

static struct tcl_device cpu = {
    .name = "cpu", .kind = TCL_CPU, .available = 1, .limits = {1024, 32768}, .launch = launch,
};

int tcl_cpu_init(void) { return tcl_register_device(&cpu); }
