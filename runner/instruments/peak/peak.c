/* peak FILE PROGRAM ARGUMENT...
 *
 * Runs the program, and writes to the file how many bytes its largest process had resident at most.
 * The runner cannot ask for that itself, since a child starts with its parent's peak. */
#include <stdio.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    /* Both would make the figure differ from run to run, huge pages by 2 MiB at a time. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    personality(ADDR_NO_RANDOMIZE);
    pid_t command = fork();
    if (command == 0) {
        execv(argv[2], argv + 2);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (command < 0 || wait4(command, &status, 0, &usage) < 0)
        return 127;
    FILE *file = fopen(argv[1], "we");
    if (file) {
        fprintf(file, "%ld", usage.ru_maxrss * 1024);
        fclose(file);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
