#include "cli/signals.h"

#include "core/base/arena.h"

#include <signal.h>

static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};

static void change_mask(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < KP_COUNT(stopping); i++) {
        struct sigaction action;
        /* What nohup has us ignore would otherwise show as pending. */
        if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, stopping[i]);
    }
    pthread_sigmask(how, &set, NULL);
}

void signals_hold(void)
{
    signal(SIGPIPE, SIG_IGN);
    change_mask(SIG_BLOCK);
}

bool signals_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < KP_COUNT(stopping); i++)
        if (sigismember(&pending, stopping[i]))
            return true;
    return false;
}

void signals_release(void)
{
    change_mask(SIG_UNBLOCK);
}
