/* One library for every dialect of DWARF. The compiler itself vouches for the layouts. */
#include "shapes.h"

#define OFFSET(type, member) __builtin_offsetof(type, member)
_Static_assert(OFFSET(struct shape, origin) == 4 && OFFSET(struct shape, sides) == 12, "");
_Static_assert(OFFSET(struct shape, radius) == 24 && OFFSET(struct shape, draw) == 32, "");
_Static_assert(sizeof(struct shape) == 32 + 2 * sizeof(void *) && sizeof(point) == 8, "");

struct canvas { int width; };

struct shape shapes_default = {.kind = SQUARE};

canvas_t shapes_canvas(void) {
  static struct canvas canvas;
  return &canvas;
}

int shapes_draw(canvas_t canvas, const struct shape *shape, double scale, ...) {
  return shape->draw(shape) + canvas->width;
}

#ifndef __APPLE__
int shapes_paint(canvas_t, const struct shape *, double, ...) __attribute__((alias("shapes_draw")));
#endif
