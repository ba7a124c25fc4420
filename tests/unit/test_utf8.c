/* UTF-8 validation at each CPU level. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/ctx.h"
#include "base/utf8.h"

/* At both ends of the text, and across every boundary between vectors. */
static void expect_everywhere(const char *sample, bool is_valid)
{
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        for (size_t before = 0; before < 70; before++) {
            for (size_t after = 0; after < 70; after++) {
                char text[160];
                memset(text, 'a', sizeof text);
                size_t length = (size_t)(stpcpy(text + before, sample) - text);
                assert_int_equal(gf_utf8_is_valid(cpu, text, length + after), is_valid);
            }
        }
    }
}

static void test_the_ends_of_each_range_are_valid(void **state)
{
    (void)state;
    static const char *const samples[] = {"",
                                          "\x7F",
                                          "\xC2\x80",
                                          "\xDF\xBF",
                                          "\xE0\xA0\x80",
                                          "\xED\x9F\xBF",
                                          "\xEE\x80\x80",
                                          "\xEF\xBF\xBF",
                                          "\xF0\x90\x80\x80",
                                          "\xF4\x8F\xBF\xBF",
                                          "\xC3\xA9\xE2\x82\xAC\xC3\xA9"};
    for (size_t i = 0; i < GF_COUNT(samples); i++)
        expect_everywhere(samples[i], true);
}

static void test_what_lies_beyond_them_is_not(void **state)
{
    (void)state;
    static const char *const samples[] = {"\x80",         "\xC1\xBF",         "\xC2",
                                          "\xC2\x80\x80", "\xC2\xC2\x80",     "\xE0\x9F\xBF",
                                          "\xED\xA0\x80", "\xE2\x82",         "\xF0\x8F\xBF\xBF",
                                          "\xF0\x90\x80", "\xF4\x90\x80\x80", "\xF5\x80\x80\x80",
                                          "\xFF"};
    for (size_t i = 0; i < GF_COUNT(samples); i++)
        expect_everywhere(samples[i], false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_ends_of_each_range_are_valid),
        cmocka_unit_test(test_what_lies_beyond_them_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
