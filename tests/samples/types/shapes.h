typedef struct canvas *canvas_t;
typedef struct { float x, y; } point;
enum kind { NONE = -1, CIRCLE, SQUARE = 200 };

struct shape {
  unsigned filled : 1, depth : 7, colour : 20;
  point origin;
  short sides[2][3];
  union { float radius; int corners; };
  enum kind kind;
  int (*draw)(const struct shape *);
  struct shape *next;
};
