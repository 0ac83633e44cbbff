#include "common/text_reader.h"

#include "tests/unit/common/support/testing.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct error error;

/* The path of a new file with these bytes. It lasts until the next call. */
static const char *file_of(const char *bytes, size_t size)
{
    static char path[32];
    int descriptor = memfd_create("text", MFD_CLOEXEC);
    assert_int_equal(write(descriptor, bytes, size), size);
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    return path;
}

static void any_line_ends_give_the_same_text(void **state)
{
    (void)state;
    static const char *const texts[] = {"a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb", "a\r\n\rb\n",
                                        "\ufeffa\n\n\ufeffb"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        struct text_file file;
        assert_int_equal(text_file_read(&file, file_of(texts[i], strlen(texts[i])), 100, &error),
                         0);
        assert_string_equal(file.text, "a\n\nb\n");
        assert_string_equal(file.bytes, texts[i]);
        assert_int_equal(file.line_count, 3);
        text_file_free(&file);
    }
}

static void a_line_end_may_span_two_reads(void **state)
{
    (void)state;
    enum {
        LINES = 3 * LONGEST_LINE
    };
    static char text[3 * LINES + 1];
    for (char *end = text; end < text + sizeof text - 1;)
        end = stpcpy(end, "x\r\n");
    struct line_reader reader;
    assert_int_equal(line_reader_open(&reader, file_of(text, strlen(text)), NULL, &error), 0);
    for (struct span line; line_reader_next(&reader, &line, &error) > 0;)
        assert_true(span_size(line) == 1 && *line.start == 'x');
    assert_int_equal(reader.line, LINES);
    assert_int_equal(reader.bytes, strlen(text));
    line_reader_close(&reader);
}

static void what_is_no_text_or_too_large_is_refused(void **state)
{
    (void)state;
    struct text_file file;
    assert_int_equal(text_file_read(&file, file_of("a\nb\0c\n", 6), 100, &error), -1);
    assert_non_null(strstr(error.message, ":2: a zero byte"));
    text_file_free(&file);
    assert_int_equal(text_file_read(&file, file_of("abc\n", 4), 3, &error), -1);
    assert_int_equal(error.kind, ERROR_TOO_LARGE);
    text_file_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_line_ends_give_the_same_text),
        cmocka_unit_test(a_line_end_may_span_two_reads),
        cmocka_unit_test(what_is_no_text_or_too_large_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
