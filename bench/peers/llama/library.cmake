# llama-cpp-python forces the helpers of llama.cpp's own programs on, and never loads them.
set(LLAMA_BUILD_COMMON OFF)
