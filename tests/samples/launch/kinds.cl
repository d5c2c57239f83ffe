// One parameter of each kind that OpenCL has.
typedef struct { char c; double d; short s[3]; } Padded;          // 24 bytes
typedef struct __attribute__((packed)) { char c; int i; } Packed;  // 5 bytes

kernel void kinds(global float *out, local float *tile, char c, ulong n, float3 v, Padded padded,
                  Packed packed, read_only image2d_t picture, sampler_t sampler) {
  *out = *tile + c + n + v.z + padded.d + packed.i;
}
