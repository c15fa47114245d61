/* What a runner needs of its host, apart from the GPU. */
#include "runner/probe/host.h"
#include "cli/commands/doctor/checks.h"
#include "cli/runner_setup.h"
#include "core/base/file.h"
#include "runner/explain/disassembly.h"
#include "runner/git/credentials.h"
#include "runner/probe/noise.h"
#include "runner/sandbox/child.h"

#include <sys/statvfs.h>

enum { LITTLE_ROOM_GIB = 10 };
#define STEADY_SPREAD 0.05

static kp_status try_work_folder(double *out_free_gib, checkup *self, kp_error *err)
{
    const char **dir = &self->runner.work_dir;
    KP_TRY(settings_work_folder(dir, self->arena, self->chosen.work_dir, self->runner.gpu, err));
    /* No project's name starts with a dot. */
    const char *trial = kp_sprintf(self->arena, "%s/.doctor", *dir);
    KP_TRY(kp_file_write(trial, kp_str_of("trial"), 0600, err));
    KP_TRY(kp_file_remove(trial, err));
    struct statvfs disk;
    if (statvfs(*dir, &disk) != 0)
        return kp_fail_errno(err, "cannot measure %s", *dir);
    if (disk.f_flag & ST_NOEXEC)
        return kp_fail(err, KP_FAILED, "%s is mounted noexec, so no build can run there", *dir);
    *out_free_gib = (double)disk.f_bavail * (double)disk.f_frsize / 0x1p30;
    return KP_OK;
}

void check_work(checkup *self)
{
    double free_gib = 0;
    kp_error err;
    if (try_work_folder(&free_gib, self, &err) != KP_OK) {
        self->runner.work_dir = NULL;
        found(self, FINDING_PROBLEM, "give --work a folder of this user's own", "%s", err.message);
        return;
    }
    const char *room =
        kp_sprintf(self->arena, "%s has %.1f GiB free", self->runner.work_dir, free_gib);
    if (free_gib < LITTLE_ROOM_GIB)
        found(self, FINDING_WARNING, "make room, or give --work a folder on a larger disk",
              "%s, which is little for two builds", room);
    else
        found_ok(self, "%s", room);
}

void check_sandbox(checkup *self)
{
    kp_error err;
    if (!self->runner.work_dir)
        return;
    kp_status status = runner_setup_prepare(&self->runner, self->arena, &self->chosen, &err);
    self->can_run = status == KP_OK;
    if (status != KP_OK)
        found(self, FINDING_PROBLEM,
              status == KP_INVALID ? "correct that flag"
                                   : "install bubblewrap and allow it namespaces, as "
                                     "docs/sandbox.md shows for each host",
              "%s", err.message);
    else if (self->chosen.no_sandbox)
        found(self, FINDING_WARNING, "leave out --no-sandbox, unless you trust all the code",
              "builds run with this user's rights, and can read the runner's token");
    else
        found_ok(self, "bubblewrap starts one");
}

typedef struct {
    const char *program, *package, *without;
    bool for_builds; /* Else the runner itself calls it, outside the sandbox. */
} wanted_tool;

static bool has_tool(checkup *self, const wanted_tool *tool)
{
    checkup outside = *self;
    outside.runner.sandbox = NULL;
    const char *printed;
    kp_error ignored;
    return checkup_run(&printed, tool->for_builds ? self : &outside,
                       kp_sprintf(self->arena, "command -v %s", tool->program), &ignored) == KP_OK;
}

static void check_compilers(checkup *self)
{
    const char *printed;
    kp_error ignored;
    self->has_nvcc = checkup_run(&printed, self,
                                 "PATH=$PATH:/usr/local/cuda/bin; v=$(${CUDACXX:-nvcc} --version) "
                                 "&& v=${v#*release } && printf %s \"${v%%,*}\"",
                                 &ignored) == KP_OK;
    if (self->has_nvcc)
        found_ok(self, "builds find nvcc %s", printed);
    else if (self->runner.gpu)
        found(
            self, FINDING_WARNING,
            "install the CUDA toolkit; outside /usr, also give --mount DIR and put it on the PATH",
            "builds find no nvcc, so CUDA was not tried");
}

static void check_disassembler(checkup *self)
{
    const char *printed;
    kp_error ignored;
    if (checkup_run(&printed, self, NVDISASM_PATH "; command -v nvdisasm", &ignored) == KP_OK)
        found_ok(self, "builds find nvdisasm");
    else if (self->has_nvcc || self->runner.gpu)
        found(self, FINDING_WARNING,
              NVDISASM_ADVICE "; outside /usr, also give --mount DIR and put it on the PATH",
              "there is no nvdisasm, so a changed kernel does not show its instructions");
}

void check_tools(checkup *self)
{
    static const wanted_tool tools[] = {
        {"git", "git", "private repositories, SSH and TLS 1.3 fail", false},
        {"git-lfs", "git-lfs", "a repository with LFS files fails", false},
        {"cc", "build-essential", "builds have no C compiler", true},
        {"ccache", "ccache", "every build compiles every file", true},
        {"valgrind", "valgrind", "cpu_simulation fails, and native code on the CPU gets no cause",
         true},
    };
    kp_buf present = {.arena = self->arena};
    for (const wanted_tool *tool = tools; tool < tools + KP_COUNT(tools); tool++) {
        if (tool->for_builds && !self->can_run)
            continue;
        if (has_tool(self, tool))
            kp_buf_printf(&present, "%s%s", present.size ? ", " : "", tool->program);
        else
            found(self, FINDING_WARNING,
                  kp_sprintf(self->arena, "sudo apt install %s%s", tool->package,
                             tool->for_builds && self->chosen.rootfs ? ", in the image" : ""),
                  "there is no %s, so %s", tool->program, tool->without);
    }
    if (present.size)
        found_ok(self, "%s", kp_buf_text(&present));
    if (!self->can_run)
        return;
    check_compilers(self);
    check_disassembler(self);
}

void check_noise(checkup *self)
{
    kp_properties facts = {0};
    host_describe(&facts, self->arena);
    const char *governor = kp_properties_get(&facts, "cpu.governor");
    if (governor && !kp_equal(governor, "performance"))
        found(self, FINDING_WARNING, "sudo cpupower frequency-set -g performance",
              "the CPU's governor is %s, so its clock follows the load", governor);
    if (!self->has_device)
        return;
    double spread = noise_measure();
    const char *said =
        kp_sprintf(self->arena, "the time of a fixed CPU loop varies by %.1f%%", 100 * spread);
    if (spread > STEADY_SPREAD)
        found(self, FINDING_WARNING,
              "stop other work on this host; kernelpace calibrate shows what it can still detect",
              "%s", said);
    else
        found_ok(self, "%s", said);
}

void check_credentials(checkup *self)
{
    credentials known;
    kp_error err;
    if (!self->chosen.credentials)
        return;
    if (credentials_read(&known, self->arena, self->chosen.credentials, &err) != KP_OK)
        found(self, FINDING_PROBLEM, "correct the file; docs/repositories.md has its form", "%s",
              err.message);
    else if (known.group_can_read)
        found(self, FINDING_WARNING,
              kp_sprintf(self->arena, "chmod 600 %s", child_quote(self->arena, known.path)),
              "the members of its group can read %s", known.path);
    else
        found_ok(self, "%s can be read", known.path);
}
