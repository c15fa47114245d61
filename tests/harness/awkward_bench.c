/* A program that takes its locale from the environment, and is built with -ffast-math. */
#include <locale.h>

#include <kernelpace.h>

static void halve(kp_state *state)
{
    kp_metric(state, "half", kp_real(state, "x") / 2);
    while (kp_next(state))
        continue;
}

static void unwritten(kp_state *state)
{
    const float expected = 0.5F, *output = kp_alloc(state, sizeof *output);
    while (kp_next(state))
        continue;
    kp_check_f32(state, output, &expected, 1, 1, 1);
}

/* The reason is too long, and would be cut in the middle of a character. */
static void quoted(kp_state *state)
{
    char accents[601] = "";
    for (size_t i = 0; i + 1 < sizeof accents; i++)
        accents[i] = "\xc3\xa9"[i % 2];
    kp_skip(state, "a \"b\" \\\n%s", accents);
}

KP_MAIN(suite)
{
    setlocale(LC_NUMERIC, "");
    fprintf(stderr, "%.1f\n", 0.5); /* Shows that the locale took effect. */
    kp_axis(kp_add(suite, "halve", NULL, halve), "x", "1.25");
    kp_add(suite, "unwritten", NULL, unwritten);
    kp_add(suite, "quoted", NULL, quoted);
}
