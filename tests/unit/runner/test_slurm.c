#include "runner/daemon/slurm.h"
#include "tests/unit/testing.h"

static slurm_job pending(const char *reason)
{
    slurm_job job = {"1", "PENDING", .reason = reason};
    job.stage = slurm_stage_of(&job);
    return job;
}

TEST(a_limit_on_one_job_is_hopeless_and_a_shared_one_may_clear)
{
    static const char *const hopeless[] = {"QOSMaxGRESPerJob",   "QOSMaxCpuPerJobLimit",
                                           "AssocMaxMemPerNode", "QOSMinGRES",
                                           "PartitionConfig",    "QOSNotAllowed"};
    static const char *const shared[] = {"QOSMaxGRESPerUser",      "QOSMaxNodePerUserLimit",
                                         "QOSMaxJobsPerUserLimit", "AssocGrpGRESMinutes",
                                         "MaxGRESPerAccount",      "PartitionDown"};
    for (size_t i = 0; i < KP_COUNT(hopeless); i++) {
        slurm_job waiting = pending(shared[i]);
        assert_int_equal(pending(hopeless[i]).stage, SLURM_STUCK);
        assert_true(slurm_waits_at_shared_limit(&waiting));
    }
    slurm_job in_line = pending("Priority");
    assert_true(in_line.stage == SLURM_WAITING && !slurm_waits_at_shared_limit(&in_line));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_on_one_job_is_hopeless_and_a_shared_one_may_clear)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
