#include "tinycl.h"

static struct tcl_device *devices[TCL_ACCELERATOR + 1];

int tcl_register_device(struct tcl_device *device) {
    if (!device->available) return -1;
    devices[device->kind] = device;
    return 0;
}

struct tcl_device *tcl_find_device(enum tcl_device_kind kind) { return devices[kind]; }
