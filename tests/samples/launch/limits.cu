// One kernel for each kind of launch limit, and for each kind of parameter.
#define KERNEL extern "C" __global__ void
#define FILL { p[threadIdx.x] = 1; }

// It keeps about N values alive at once, so that it takes about N registers.
template <int N> __device__ __forceinline__ void hungry(volatile float *p) {
  float kept[N], sum = 0;
#pragma unroll
  for (int i = 0; i < N; i++) kept[i] = p[i + threadIdx.x % 2];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < N; i++) sum += kept[i] * p[N - i];
  p[threadIdx.x] = sum;
}

#ifdef REGISTERS
KERNEL __maxnreg__(REGISTERS) capped(float *p) { hungry<260>(p); }
#else
struct Pair { double a; int b[4]; };
struct Large { char bytes[5000]; };

KERNEL plain(float *p) FILL
KERNEL __launch_bounds__(256) bounded(float *p) FILL
KERNEL __launch_bounds__(100) bounded_oddly(float *p) FILL
KERNEL __launch_bounds__(2048) bounded_beyond(float *p) FILL
KERNEL many_registers(float *p) { hungry<70>(p); }
KERNEL __cluster_dims__(2, 1, 1) clustered(float *p) FILL
KERNEL __cluster_dims__() any_cluster(float *p) FILL
KERNEL __launch_bounds__(128, 1, 2) small_clusters(float *p) FILL
KERNEL __block_size__((32, 2, 1)) exact(float *p) FILL
KERNEL scalars(float *p, char c, short s, int i, long l, float f, double d) { *p = c + s + i + l + f + d; }
KERNEL by_value(float *p, Pair pair) { *p = pair.a + pair.b[3]; }
KERNEL large(float *p, Large l) { *p = l.bytes[4999]; }
KERNEL nothing() {}
#endif
