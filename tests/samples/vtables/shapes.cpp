// With -DV=2, Shape's two functions swap, Named gets one in front, and Open gets one at its end.
namespace geo {
struct Shape {
  virtual ~Shape();  // slots 0 and 1
#if V == 1
  virtual int area() const;
  virtual int sides();
#else
  virtual int sides();
  virtual int area() const;
#endif
  int size;
};
Shape::~Shape() { size = 0; }
int Shape::area() const { return size * size; }
int Shape::sides() { return 4; }
}

struct Root { int id; };
struct Named : virtual Root {
#if V == 2
  virtual int first();
#endif
  virtual int name();
};
int Named::name() { return id + 7; }

struct Open {
  virtual int a();
#if V == 2
  virtual int b();
#endif
};
int Open::a() { return 1; }

// A linker can fold these two into one, and then their address does not tell them apart.
struct Twins {
  virtual int left();
  virtual int right();
};
int Twins::left() { return 9; }
int Twins::right() { return V == 1 ? 9 : 10; }

#if V == 2
int Named::first() { return 2; }
int Open::b() { return 3; }
#endif
