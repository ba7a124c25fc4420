#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engines/engine.h"
#include "engines/host.h"

static gf_settings with(const char *name, const char *value)
{
    gf_ctx ctx = {0};
    gf_settings settings = {.optimize = true, .cpu = GF_CPU_AVX2};
    assert_int_equal(gf_settings_set(&ctx, &settings, name, value), GF_OK);
    return settings;
}

static void expect_refusal(const char *name, const char *value, gf_status status, const char *part)
{
    gf_ctx ctx = {0};
    gf_settings settings = {0};
    assert_int_equal(gf_settings_set(&ctx, &settings, name, value), status);
    assert_non_null(strstr(ctx.message, name));
    assert_non_null(strstr(ctx.message, part));
}

static void each_setting_takes_effect(void **state)
{
    (void)state;
    assert_int_equal(with("engine", "processes").engine, GF_ENGINE_PROCESSES);
    assert_int_equal(with("engine", "MPI").engine, GF_ENGINE_MPI);
    assert_int_equal(with("workers", "4").workers, 4);
    assert_int_equal(with("threads", "12").threads, 12);
    assert_int_equal(with("block-rows", "7").block_rows, 7);
    assert_false(with("optimizer", "off").optimize);
    assert_int_equal(with("cpu", "base").cpu, GF_CPU_BASE);
}

static void sizes_take_decimal_and_binary_units(void **state)
{
    (void)state;
    assert_int_equal(with("memory-limit", "2GiB").memory_limit, (size_t)2 << 30);
    assert_int_equal(with("memory-limit", "1.5 gib").memory_limit, (size_t)3 << 29);
    assert_int_equal(with("memory-limit", "512MB").memory_limit, 512000000);
    assert_int_equal(with("memory-limit", "64M").memory_limit, 64 << 20);
    assert_int_equal(with("memory-limit", "3000000").memory_limit, 3000000);
}

static void bad_values_are_quoted(void **state)
{
    (void)state;
    static const char *const counts[] = {"", "0", "-1", "2x", "1.5", " 2", "99999999999999999999999"};
    static const char *const sizes[] = {"", "0", "512", "GiB", "-1GiB", "2GiBs", "1.2.3GB", "99999999999TB"};
    for (size_t i = 0; i < GF_COUNT(counts); i++)
        expect_refusal("workers", counts[i], GF_INVALID, counts[i]);
    for (size_t i = 0; i < GF_COUNT(sizes); i++)
        expect_refusal("memory-limit", sizes[i], GF_INVALID, sizes[i]);
    expect_refusal("engine", "threads", GF_INVALID, "'threads'");
    expect_refusal("optimizer", "maybe", GF_INVALID, "'maybe'");
    expect_refusal("cpu", "sse", GF_INVALID, "'sse'");
}

static void unknown_and_unsupported_names_say_so(void **state)
{
    (void)state;
    expect_refusal("memory_limit", "1GiB", GF_INVALID, "did you mean 'memory-limit'");
    expect_refusal("spill-dir", "x", GF_UNSUPPORTED, "not supported");
    expect_refusal("engine", "ray", GF_UNSUPPORTED, "'ray'");
}

static void variables_override_the_defaults(void **state)
{
    (void)state;
    gf_ctx ctx = {0};
    gf_settings settings;
    clearenv();
    setenv("GRIDFRAME_MEMORY_LIMIT", "8MiB", true);
    setenv("GRIDFRAME_WORKERS", "", true);
    assert_int_equal(gf_settings_from_environment(&ctx, &settings), GF_OK);
    assert_int_equal(settings.memory_limit, 8 << 20);
    assert_int_equal(settings.workers, 0);
    assert_true(settings.optimize);

    setenv("GRIDFRAME_KEY_FILE", "key", true);
    assert_int_equal(gf_settings_from_environment(&ctx, &settings), GF_UNSUPPORTED);
    assert_non_null(strstr(ctx.message, "GRIDFRAME_KEY_FILE"));
}

static void control_groups_limit_cores_and_memory(void **state)
{
    (void)state;
    static const struct {
        const char *path, *text; /* a folder has no text */
    } tree[] = {
        {"unified", "0::/slice/job\n"},
        {"slice", NULL},
        {"slice/cpu.max", "250000 100000\n"},
        {"slice/memory.max", "max\n"},
        {"slice/job", NULL},
        {"slice/job/cpu.max", "max 100000\n"},
        {"slice/job/memory.max", "4096\n"},
        {"legacy", "5:cpuset:/\n4:cpu,cpuacct:/docker/unmounted\n3:memory:/\n"},
        {"cpu", NULL},
        {"cpu/cpu.cfs_quota_us", "50000\n"},
        {"cpu/cpu.cfs_period_us", "100000\n"},
    };
    char root[] = P_tmpdir "/gridframe-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    for (size_t i = 0; i < GF_COUNT(tree); i++) {
        if (!tree[i].text) {
            mkdir(tree[i].path, S_IRWXU);
            continue;
        }
        FILE *file = fopen(tree[i].path, "w");
        fputs(tree[i].text, file);
        fclose(file);
    }

    assert_int_equal(gf_cgroup_cores("unified", root), 3);
    assert_int_equal(gf_cgroup_memory_bytes("unified", root), 4096);
    assert_int_equal(gf_cgroup_cores("legacy", root), 1);
    assert_int_equal(gf_cgroup_memory_bytes("legacy", root), SIZE_MAX);
    assert_int_equal(gf_cgroup_cores("absent", root), SIZE_MAX);

    for (size_t i = GF_COUNT(tree); i-- > 0;)
        remove(tree[i].path);
    rmdir(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_setting_takes_effect),
        cmocka_unit_test(sizes_take_decimal_and_binary_units),
        cmocka_unit_test(bad_values_are_quoted),
        cmocka_unit_test(unknown_and_unsupported_names_say_so),
        cmocka_unit_test(variables_override_the_defaults),
        cmocka_unit_test(control_groups_limit_cores_and_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
