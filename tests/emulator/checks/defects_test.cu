/* Each defect ends the process with a message that names it, whatever the order. The programs run in child
 * processes: `emulator_defects_test NAME SETTINGS` runs one. */
#include "emulator/checks/checks.cuh"
#include "emulator/checks/defective_programs.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_program(const char *name, const char *settings)
{
    cuda_emulator_reset(settings);
    for (size_t index = 0; index < defective_program_count; index++)
        if (strcmp(defective_programs[index].name, name) == 0)
            defective_programs[index].run();
    return cudaDeviceSynchronize();
}

static void expect_defect(const DefectiveProgram &program, const char *settings)
{
    FILE *messages = tmpfile();
    assert_non_null(messages);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        const rlimit no_core_file = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core_file);
        setenv("PATH", "", 1); /* spares the time that addr2line would take */
        dup2(fileno(messages), STDERR_FILENO);
        execl("/proc/self/exe", "emulator_defects_test", program.name, settings, nullptr);
        _exit(1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    char message[256] = "", expected[128];
    rewind(messages);
    bool has_message = fgets(message, sizeof message, messages);
    fclose(messages);
    snprintf(expected, sizeof expected, "CUDA emulator: %s: ", program.defect);
    if (!has_message || strncmp(message, expected, strlen(expected)) != 0)
        fail_msg("with %s, expected \"%s\" and got \"%s\"", settings, expected, message);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void is_caught_in_every_order(void **state)
{
    const auto &program = *static_cast<const DefectiveProgram *>(*state);
    if (program.needs_protection_keys && !cuda_emulator_has_protection_keys())
        skip();
    expect_defect(program, "order=forward");
    expect_defect(program, "order=reverse");
    expect_defect(program, "order=random,lag=0");
}

int main(int count, char **arguments)
{
    if (count == 3)
        return run_program(arguments[1], arguments[2]);
    CMUnitTest tests[64];
    assert(defective_program_count <= TPCD_LENGTH(tests));
    for (size_t index = 0; index < defective_program_count; index++)
        tests[index] = {defective_programs[index].name, is_caught_in_every_order, nullptr, nullptr,
                        const_cast<DefectiveProgram *>(&defective_programs[index])};
    return _cmocka_run_group_tests("defects", tests, defective_program_count, nullptr, nullptr);
}
