#include "base/cpu.h"

gf_cpu gf_cpu_detect(void)
{
#if GF_X86
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return GF_CPU_AVX2;
#endif
    return GF_CPU_BASE;
}
