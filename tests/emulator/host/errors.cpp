#include "cuda_runtime_api.h"

namespace
{

struct ErrorText {
    cudaError_t error;
    const char *name, *description;
};

#define ERROR_TEXT(name, value, description) {name, #name, description},
const ErrorText error_texts[] = {CUDA_EMULATOR_ERRORS(ERROR_TEXT)};

const ErrorText &text_of(cudaError_t error)
{
    const ErrorText *text = error_texts;
    while (text->error != error && text->error != cudaErrorUnknown)
        text++;
    return *text;
}

} // namespace

const char *cudaGetErrorName(cudaError_t error)
{
    return text_of(error).name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return text_of(error).description;
}
