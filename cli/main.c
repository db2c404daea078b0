#include "commands/command_line.h"
#include "invocation/standard_streams.h"

int main(int argc, char **argv)
{
    return standard_streams_reserve() ? run_command_line(argc, argv) : EXIT_FAILED;
}
