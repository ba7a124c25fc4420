/* One binary for all CPUs: hot loops are compiled per level and picked at run time. */
#pragma once

typedef enum { GF_CPU_BASE, GF_CPU_AVX2, GF_CPU_COUNT } gf_cpu;

gf_cpu gf_cpu_detect(void);

#if defined(__x86_64__)
#define GF_X86 1
#define GF_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define GF_X86 0
#define GF_TARGET_AVX2
#endif

#define GF_INLINE static inline __attribute__((always_inline))

/* Compiles the GF_INLINE function `name` once per level, as name_base and name_avx2. */
#define GF_PER_CPU(result, name, parameters, arguments) \
    static result name##_base parameters \
    { \
        return name arguments; \
    } \
    GF_TARGET_AVX2 static result name##_avx2 parameters \
    { \
        return name arguments; \
    }

#define GF_PICK(cpu, name) ((cpu) == GF_CPU_AVX2 ? name##_avx2 : name##_base)
