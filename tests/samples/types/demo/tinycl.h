/* What the demo's runtime shares with its drivers. VERSION is 1 or 2. */

enum tcl_device_kind { TCL_CPU, TCL_GPU, TCL_ACCELERATOR };

struct tcl_limits {
    unsigned max_block_size;
    unsigned long local_memory;
};

struct tcl_device {
    void *dispatch;
#if VERSION >= 2
    void *dispatch_data;
#endif
    const char *name;
    enum tcl_device_kind kind;
    _Bool available;
    struct tcl_limits limits;
    int (*launch)(struct tcl_device *device, const char *kernel);
};

int tcl_register_device(struct tcl_device *device);
struct tcl_device *tcl_find_device(enum tcl_device_kind kind);
